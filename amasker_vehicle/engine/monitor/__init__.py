"""Watches for what should stop the sound or a claim: warnings, faults and lapses."""

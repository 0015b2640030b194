"""Trains the warning detector's network on simulated rides."""

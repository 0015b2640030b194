"""Trains the voiceprint model and the separator."""

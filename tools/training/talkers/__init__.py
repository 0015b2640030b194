"""Trains the talker network."""

"""Measurements, which print figures and judge nothing."""

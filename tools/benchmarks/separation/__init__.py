"""Separation methods compared in the simulated car."""

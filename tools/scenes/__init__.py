"""Simulated scenes and sounds that several tools, or the tests, share."""

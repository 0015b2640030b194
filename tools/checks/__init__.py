"""Checks that are too slow for CI or need more than it has. Each ends with status 1 if it fails."""

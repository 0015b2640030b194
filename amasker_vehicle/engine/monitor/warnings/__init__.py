"""Hears sirens, horns and warning beeps, so that the service can get out of the driver's way."""

"""Hears sirens, horns and warning beeps, so that the service can get out of the driver's way."""

from .detector import Alert, AlertDetector

__all__ = ["Alert", "AlertDetector"]

"""Tests against Linux's real sound and CAN drivers, in an emulated machine."""

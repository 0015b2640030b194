"""The way in: microphones and media at the engine's rate, with the echo cancelled (AEC)."""

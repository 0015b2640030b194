"""Music, prompts and private calls in the simulated car."""

"""The experiments of the AMasker paper, repeated in the simulated car."""

"""What happens on a simulated ride: the scenario file, and the turns and switches that follow from it."""

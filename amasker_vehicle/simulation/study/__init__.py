"""A layout put to the test: one scenario ridden with privacy off and on, and what that shows."""

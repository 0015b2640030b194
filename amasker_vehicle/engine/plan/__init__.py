"""The slow controller. It decides what each ear should get, and publishes gains to the fast path."""

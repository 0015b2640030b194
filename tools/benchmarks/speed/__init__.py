"""The speed benchmark: each stage of the engine and each command, for cars and inputs of several sizes."""

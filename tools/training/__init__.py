"""What makes the shipped models and speech clips."""

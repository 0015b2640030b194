"""Who speaks (VAD), what they say, and how loud that is at each ear."""

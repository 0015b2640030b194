"""Looking for better hardware: a fast model ranks the candidates, and the real engine tries the best."""

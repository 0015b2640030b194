"""Signal processing that knows nothing of cars or speech. The engine and the separator share it."""

"""The formats of CAN logs. Each reader yields frames with the log's own times; `logs` is the way in."""

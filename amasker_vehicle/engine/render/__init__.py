"""The way out: maskers, relays (ICC), the downlink and cues, the limiter behind them, and the media mix."""

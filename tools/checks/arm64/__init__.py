"""The engine on an emulated arm64 processor."""

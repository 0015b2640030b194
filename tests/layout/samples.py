from pathlib import Path

COUPE = Path(__file__).with_name("version-1.toml")
COUPE_TEXT = COUPE.read_text("utf-8")
SHIPPED = ["doors", "pi", "sedan", "seven-seater", "shuttle", "taxi"]


def saved(folder, text):
    path = folder / "car.toml"
    path.write_bytes(text.encode())
    return path

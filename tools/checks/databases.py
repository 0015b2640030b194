"""How many of a folder's DBC files load, and whether their signals decode as cantools decodes them."""

import random
from contextlib import suppress
from pathlib import Path

import cantools

from amasker_vehicle.errors import InputError
from amasker_vehicle.vehicle.can_signal import LONGEST_FRAME_BYTES, CanSignal
from amasker_vehicle.vehicle.database import load_database

from ..command_line import argument_parser


def usable_signals(path: Path) -> tuple[dict[str, CanSignal], int]:
    """By name, and how many more are flawed."""
    database, signals, count = load_database(str(path)), {}, 0
    for message in database.messages:
        for name in database.signal_names(message):
            count += 1
            with suppress(ValueError):
                signals[f"{message}.{name}"] = database.signal(message, name)
    return signals, count - len(signals)


def compare(path: Path, signals: dict[str, CanSignal], rng: random.Random) -> tuple[int, int]:
    """The values that were compared, and those that differ. cantools refuses some files and frames."""
    compared = different = 0
    with suppress(cantools.database.Error):
        database = cantools.database.load_file(path, strict=False)
        for message in getattr(database, "messages", ()):
            data = rng.randbytes(min(message.length, LONGEST_FRAME_BYTES))
            with suppress(cantools.database.DecodeError):
                for name, raw in message.decode(data, decode_choices=False, scaling=False).items():
                    signal = signals.get(f"{message.name}.{name}")
                    compared += 1
                    different += signal is None or str(signal.raw(data)) != str(raw)
    return compared, different


def main() -> None:
    parser = argument_parser()
    parser.add_argument("folder", type=Path)
    paths, rng = sorted(parser.parse_args().folder.glob("*.dbc")), random.Random(0)
    loaded = usable = compared = 0
    for path in paths:
        try:
            signals, flawed = usable_signals(path)
        except InputError as error:
            print(error)
            continue
        values, different = compare(path, signals, rng)
        loaded, usable, compared = loaded + 1, usable + len(signals), compared + values
        if flawed or different:
            print(f"{path.name}: {flawed} signals are flawed, and {different} differ from cantools")
    print(f"{loaded} of {len(paths)} files load, with {usable} usable signals; {compared} were compared")


if __name__ == "__main__":
    main()

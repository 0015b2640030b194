"""Arguments that several commands share."""

import argparse
from typing import TYPE_CHECKING

from ..errors import InputError
from ..layout.names import printable, quote

if TYPE_CHECKING:
    from ..layout.model import Layout

Commands = argparse._SubParsersAction

LONGEST_VEHICLE_NAME = 200


def add_layout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("layout", metavar="LAYOUT", help="a layout file, or a shipped one such as sedan")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one key of the layout, as in seats.rear_left.private=true; may be repeated",
    )


def layout_from(args: argparse.Namespace) -> "Layout":
    from ..layout.load import load_layout

    return load_layout(args.layout, args.set)


def add_audio(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--audio",
        type=str.lower,
        choices=("alsa", "portaudio", "pipe", "sim"),
        default="alsa",
        help="the sound back end (default: %(default)s)",
    )


def add_play(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--play",
        action="append",
        default=[],
        metavar="KIND[=FILE]",
        help="let the simulated head unit play music, a prompt or a call; may be repeated",
    )


def check_range(option: str, value: float | None, allowed: tuple[int, int]) -> None:
    if value is not None and not allowed[0] <= value <= allowed[1]:
        raise InputError(f"{option} is {value:g}; it must be from {allowed[0]} to {allowed[1]}")


def add_vehicle(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vehicle", metavar="NAME", help="which car this is, such as its VIN (default: the layout's name)"
    )


def check_vehicle(name: str | None) -> None:
    if name is not None and not 1 <= len(printable(name)) <= LONGEST_VEHICLE_NAME:
        raise InputError(f"--vehicle {quote(name)} must have 1 to {LONGEST_VEHICLE_NAME} characters")

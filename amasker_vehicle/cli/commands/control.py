"""The commands that change or read a running service."""

import argparse
import json
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..arguments import Commands

_ON_OFF = {"on": True, "off": False}
_SEAT_SWITCHES: dict[str, tuple[str, dict[str, Any], str]] = {
    "privacy": ("private", _ON_OFF, "hide a seat's speech from the other zones"),
    "focus": ("focus", _ON_OFF, "hide the other zones' speech from a seat"),
    "level": ("level", {"normal": "normal", "confidential": "confidential"}, "set how well a seat is hidden"),
    "occupied": ("occupied", _ON_OFF, "say whether somebody is in a seat"),
    "bed": ("bed", _ON_OFF, "keep a seat's masker playing while nobody speaks"),
    "call": ("call", _ON_OFF, "give the phone to a seat, as a private zone of its own"),
    "assistant": ("assistant", _ON_OFF, "let the voice assistant hear a seat"),
}
_ANSWERS = {
    "accept": "let seats that joined a private seat's zone hear it",
    "refuse": "send away seats that joined a private seat's zone",
}
_CLEAR_SCREEN = "\x1b[H\x1b[J"


def register(commands: Commands) -> None:
    def add(name: str, summary: str, handler: Callable[[Any], None], seat: bool = False) -> Any:
        parser = commands.add_parser(name, help=summary, description=summary)
        if seat:
            parser.add_argument("seat", metavar="SEAT", help="a seat, or a zone for all of its seats")
        parser.add_argument("--socket", type=Path, metavar="PATH", help="the service's control socket")
        parser.set_defaults(handler=handler)
        return parser

    for name, (key, values, summary) in _SEAT_SWITCHES.items():
        parser = add(name, summary, _switch, seat=True)
        parser.add_argument("value", type=str.lower, choices=values)
        parser.add_argument(
            "--whole-zone", action="store_true", help="SEAT is a zone, even if a seat has the same name"
        )
        parser.set_defaults(key=key, values=values)
    parser = add("relay", "set how loudly a seat hears its partners over the loudspeakers", _relay, seat=True)
    parser.add_argument(
        "change", type=_relay_change, metavar="on|off|DB", help="a volume from -12 to +6 also turns it on"
    )
    add("zone", "move a seat into a zone, new or not", _zone, seat=True).add_argument("zone", metavar="NAME")
    add("sound", "choose what a seat's masker sounds like", _sound, seat=True).add_argument(
        "sound", metavar="NAME", help="default, rain, stream, airflow, or the layout's own"
    )
    for name, summary in _ANSWERS.items():
        parser = add(name, summary, _answer, seat=True)
        parser.add_argument("newcomers", nargs="*", metavar="NEWCOMER", help="default: all that are waiting")
        parser.set_defaults(answer=name)
    add("preset", "set the whole cabin", _preset).add_argument(
        "preset",
        metavar="NAME",
        help="everyone-together, rows-apart, rear-private, all-off, or the layout's own",
    )
    add("mute", "silence the service", _mute).add_argument("value", type=str.lower, choices=_ON_OFF)
    add("reset", "return to the layout's settings", _reset)
    parser = add("status", "show what the service is doing", _status)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--watch", action="store_true", help="keep printing until Ctrl-C")


def _switch(args: argparse.Namespace) -> None:
    route = f"/v1/zones/{_in_path(args.seat)}" if args.whole_zone else _seat_route(args)
    _change(args, "PATCH", route, {args.key: args.values[args.value]})


def _relay_change(word: str) -> dict[str, Any]:
    if word.lower() in _ON_OFF:
        return {"relay": _ON_OFF[word.lower()]}
    try:
        return {"relay": True, "relay_db": float(word)}
    except ValueError:
        raise argparse.ArgumentTypeError(f"{word!r} is not on, off or a number from -12 to +6") from None


def _relay(args: argparse.Namespace) -> None:
    _change(args, "PATCH", _seat_route(args), args.change)


def _zone(args: argparse.Namespace) -> None:
    _change(args, "PATCH", _seat_route(args), {"zone": args.zone})


def _sound(args: argparse.Namespace) -> None:
    _change(args, "PATCH", _seat_route(args), {"sound": args.sound})


def _answer(args: argparse.Namespace) -> None:
    _change(args, "POST", f"{_seat_route(args)}/{args.answer}", {"newcomers": args.newcomers or None})


def _preset(args: argparse.Namespace) -> None:
    _change(args, "POST", f"/v1/presets/{_in_path(args.preset)}")


def _mute(args: argparse.Namespace) -> None:
    _change(args, "PUT", "/v1/mute", {"muted": _ON_OFF[args.value]})


def _reset(args: argparse.Namespace) -> None:
    _change(args, "POST", "/v1/reset")


def _seat_route(args: argparse.Namespace) -> str:
    return f"/v1/seats/{_in_path(args.seat)}"


def _in_path(name: str) -> str:
    return quote(name, safe="", errors="replace")


def _change(args: argparse.Namespace, method: str, route: str, body: dict[str, Any] | None = None) -> None:
    from ...control.client import call

    for note in call(args.socket, method, route, body)["notes"]:
        print(note)


def _status(args: argparse.Namespace) -> None:
    from ...control.client import call, watch
    from ...control.table import status_table

    render = json.dumps if args.json else status_table
    if not args.watch:
        print(render(call(args.socket, "GET", "/v1/status")))
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
    redraw = _CLEAR_SCREEN if sys.stdout.isatty() and not args.json else ""
    try:
        for status in watch(args.socket):
            print(redraw + render(status), flush=True)
    except KeyboardInterrupt:
        pass
    finally:
        print(redraw, end="", flush=True)  # an old table must not go on saying "private"

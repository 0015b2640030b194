"""`run`: the service."""

import argparse
import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ..arguments import Commands, add_audio, add_layout, add_play, layout_from

if TYPE_CHECKING:
    from ...audio.device import Device
    from ...control.tcp import Tcp
    from ...layout.model import Layout


def register(commands: Commands) -> None:
    parser = commands.add_parser("run", help="run the service")
    add_layout(parser)
    parser.add_argument("--calibration", type=Path, required=True, metavar="FILE", help="made by `calibrate`")
    add_audio(parser)
    add_play(parser)
    parser.add_argument(
        "--wait-for-card", action="store_true", help="start even if the sound card is missing or busy"
    )
    parser.add_argument("--socket", type=Path, metavar="PATH", help="where the control commands connect")
    parser.add_argument("--state", type=Path, metavar="DIR", help="where the switches are remembered")
    parser.add_argument("--can-log", type=Path, metavar="FILE", help="replay this in place of the CAN bus")
    parser.add_argument("--http", metavar="[ADDRESS:]PORT", help="also serve the page and the API on TCP")
    parser.add_argument(
        "--tokens",
        type=Path,
        metavar="FILE",
        help="the tokens of TCP clients (default: one is made and printed)",
    )
    parser.add_argument(
        "--http-host", action="append", default=[], metavar="NAME", help="a host name that clients may use"
    )
    parser.set_defaults(handler=_run)


def _run(args: argparse.Namespace) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the service sets its own handler
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    from ...control.paths import default_socket, default_state_folder
    from ...service.service import run_service
    from ...service.settings import Settings
    from ...service.vehicle_links import open_vehicle_link

    def load() -> Settings:
        return Settings.load(_layout(args), args.calibration, args.audio)

    settings = load()
    layout = settings.layout
    tcp = _tcp(args, layout)
    vehicle = open_vehicle_link(layout, args.can_log, on_audio_time=args.audio == "pipe")
    socket, state = args.socket or default_socket(), args.state or default_state_folder()
    with closing(_open_device(args, layout)) as device:
        run_service(settings, device, vehicle, socket=socket, state=state, tcp=tcp, reload=load)


def _layout(args: argparse.Namespace) -> "Layout":
    if not args.play:
        return layout_from(args)
    if args.audio != "sim":
        raise InputError("--play is the simulated car's head unit, so it needs --audio sim")
    from ...simulation.live_head_unit import parse_playlist, with_inputs_for

    return with_inputs_for(layout_from(args), parse_playlist(args.play))


def _tcp(args: argparse.Namespace, layout: "Layout") -> "Tcp | None":
    from ...control.tcp import Tcp
    from ...control.tokens import Tokens

    if args.http is not None:
        return Tcp.parse(args.http, args.tokens and Tokens.load(args.tokens, layout), args.http_host)
    if args.tokens or args.http_host:
        raise InputError("--tokens and --http-host apply to TCP, so they need --http")
    return None


def _open_device(args: argparse.Namespace, layout: "Layout") -> "Device":
    if args.audio == "sim":
        from ...simulation.device import open_simulated_car
        from ...simulation.live_head_unit import LiveHeadUnit, parse_playlist

        car = open_simulated_car(layout, talking=True)
        return LiveHeadUnit(car, parse_playlist(args.play)) if args.play else car
    from ...audio.backends import open_device

    return open_device(args.audio, layout, args.wait_for_card)

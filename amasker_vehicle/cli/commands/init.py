"""`init`: writes a commented layout for your card, starting from a shipped one."""

import argparse
import shlex
from pathlib import Path

from ..arguments import Commands, add_layout


def register(commands: Commands) -> None:
    parser = commands.add_parser("init", help="write a commented layout for your card from a shipped one")
    add_layout(parser)
    parser.add_argument(
        "--out", type=Path, default=Path("car.toml"), metavar="FILE", help="a new file (default: %(default)s)"
    )
    parser.add_argument("--card", metavar="PCM", help="the PCM name for both directions, from `devices`")
    for direction in ("capture", "playback"):
        parser.add_argument(f"--{direction}", metavar="PCM", help=f"the PCM name for {direction} alone")
        parser.add_argument(
            f"--{direction}-channels", type=int, metavar="COUNT", help=f"the card's {direction} channels"
        )
    parser.add_argument("--rate", type=int, metavar="HZ", help="16000, 44100 or 48000")
    parser.set_defaults(handler=init)


def init(args: argparse.Namespace) -> None:
    import tomlkit

    from ...layout.drafts import Draft, write_new
    from ...layout.load import locate, parse_layout
    from ...layout.toml_files import read_text

    card = {
        "capture": args.capture or args.card,
        "playback": args.playback or args.card,
        "rate": args.rate,
        "capture_channels": args.capture_channels,
        "playback_channels": args.playback_channels,
    }
    overrides = [f"audio.{k}={tomlkit.item(v).as_string()}" for k, v in card.items() if v is not None]
    overrides += args.set
    template = read_text(locate(args.layout))
    parse_layout(template, args.layout, args.out.absolute().parent, overrides)
    write_new(args.out, Draft.of(args.layout, overrides).text, "init")
    print(f"Wrote {args.out}. Put your own car's positions and channels in it, then run:")
    print(f"  amasker-vehicle check {shlex.quote(str(args.out))}")

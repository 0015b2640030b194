"""`check`: validates a layout and explains it."""

import argparse

from ..arguments import Commands, add_layout, layout_from


def register(commands: Commands) -> None:
    parser = commands.add_parser("check", help="validate a layout and explain it in plain words")
    add_layout(parser)
    parser.add_argument("--json", action="store_true", help="print the layout with every default filled in")
    parser.set_defaults(handler=check)


def check(args: argparse.Namespace) -> None:
    from ...layout.advice import warnings
    from ...layout.explain import explain

    layout = layout_from(args)
    if layout.separation.method != "network":  # that one takes any microphones, so numpy need not be loaded
        from ...separation.cues import CUES
        from ...separation.geometry import Geometry

        CUES[layout.separation.method](layout, Geometry(layout, layout.audio.rate / layout.audio.decimation))
    if layout.branding.model_fields_set:
        from ...audio.cue import load_cue
        from ...control.static import page_routes

        page_routes(layout.branding)
        load_cue(layout)
    if layout.sounds:
        from ...audio.sounds import load_textures

        load_textures(layout)
    if args.json:
        print(layout.model_dump_json(indent=2, ensure_ascii=True))
        return
    print(explain(layout))
    for warning in warnings(layout):
        print(f"\nWarning: {warning}")

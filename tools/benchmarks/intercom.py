"""The intercom at 120 km/h, with other voices, the driver on the right, and other microphone spacings.

The driver talks with the far rear seat of `sedan`. Each figure is the SII of the partner who hears worst.
"""

from dataclasses import replace

import numpy as np

from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.simulation.speech import CLIPS, find_voices
from tools.benchmarks.privacy import INTERCOM, figures
from tools.command_line import argument_parser, count, print_table

SOFT_DB = -6.0


def mirrored(layout: Layout) -> Layout:
    tables = layout.model_dump(by_alias=True, exclude_unset=True)
    for parts, key in (("seats", "head"), ("microphones", "position"), ("loudspeakers", "position")):
        for part in tables[parts]:
            part[key] = np.multiply(part[key], (1, -1, 1)).tolist()
    return Layout.model_validate(tables)


def spaced(layout: Layout, apart_m: float) -> Layout:
    tables = layout.model_dump(by_alias=True, exclude_unset=True)
    for first, second in zip(tables["microphones"][::2], tables["microphones"][1::2], strict=True):
        second["position"] = np.add(first["position"], (apart_m, 0, 0)).tolist()
    return Layout.model_validate(tables)


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--seeds", type=count, default=2)
    seeds = range(parser.parse_args().seeds)
    sedan, voices = load_layout("sedan", ["audio.rate=16000"]), find_voices()
    high, deep = ([sorted(CLIPS.glob(f"{name}-*"))] for name in ("ljspeech", "john"))
    cases = {
        "as shipped": (sedan, INTERCOM, voices),
        f"soft voices, {SOFT_DB:.0f} dB": (sedan, replace(INTERCOM, effort_db=SOFT_DB), voices),
        "a high voice": (sedan, INTERCOM, high),
        "a deep voice": (sedan, INTERCOM, deep),
        "the driver on the right": (mirrored(sedan), INTERCOM, voices),
        "microphone pairs 2 cm apart": (spaced(sedan, 0.02), INTERCOM, voices),
        "microphone pairs 10 cm apart": (spaced(sedan, 0.1), INTERCOM, voices),
    }
    rows = []
    for title, case in cases.items():
        sii = np.mean([figures(*case, seed)["partners' SII"] for seed in seeds])
        rows.append([title, f"{sii:.2f}"])
    print_table(["intercom", "partners' SII"], rows)


if __name__ == "__main__":
    main()

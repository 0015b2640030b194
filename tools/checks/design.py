"""Whether `design` is quick for six seats, and its layout meets the aims when `simulate` rides it.

Both run as commands. `design` has a terminal for its standard error, and must draw its progress bar there;
`simulate` has a pipe, and must write nothing to it. Further options, such as --seed, go to both.
"""

import json
import os
import pty
import subprocess
import sysconfig
import termios
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from tools.command_line import GOAL_MISSED, argument_parser

COMMAND = str(Path(sysconfig.get_path("scripts"), "amasker-vehicle"))
LONGEST_S = 180


@dataclass(frozen=True)
class Designed:
    figures: dict[str, Any]
    status: int
    shown: str  # on the terminal
    cpu_s: float


def run_design(words: Sequence[str]) -> Designed:
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    shown = b""
    with TemporaryFile() as output, os.fdopen(reader, "rb", buffering=0) as screen:
        process = subprocess.Popen([COMMAND, "design", *words, "--json"], stdout=output, stderr=terminal)
        os.close(terminal)
        with suppress(OSError):  # how a terminal ends
            while drawn := screen.read(4096):
                shown += drawn
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
    if not printed:
        raise SystemExit(shown.decode())
    return Designed(json.loads(printed), process.returncode, shown.decode(), usage.ru_utime + usage.ru_stime)


def main() -> int:
    parser = argument_parser()
    parser.add_argument(
        "--layout", default="shuttle", help="with its usual places too (default: %(default)s)"
    )
    args, options = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        out = str(Path(folder, "design.toml"))
        designed = run_design([args.layout, "--usual-places", "--out", out, *options])
        words = [COMMAND, "simulate", out, "--json", "--remedies", "0", *options]
        ridden = subprocess.run(words, capture_output=True, text=True, check=True)
    figures, links = designed.figures, json.loads(ridden.stdout)["links"]
    missed = [link for link in links if link["on"]["verdict"] in ("exposed", "partial", "lost", "strained")]
    hidden, shared = ([k["on"]["worst_sii"] for k in links if k["wish"] == w] for w in ("hidden", "shared"))
    print("| layout | microphones + loudspeakers | rides | processor time | outsiders' worst SII ", end="")
    print(f"| partners' worst SII | links that meet their aims |\n{'|---' * 7}|")
    print(
        f"| {args.layout} | {figures['microphones']} + {figures['loudspeakers']} | {len(figures['rides'])} "
        f"| {designed.cpu_s:.0f} s | {max(hidden):.2f} | {min(shared):.2f} "
        f"| {len(links) - len(missed)} of {len(links)} |"
    )
    if "100%|" not in designed.shown or ridden.stderr:
        raise SystemExit("a progress bar must show on a terminal, and nowhere else")
    return GOAL_MISSED if missed or designed.cpu_s >= LONGEST_S else 0


if __name__ == "__main__":
    raise SystemExit(main())

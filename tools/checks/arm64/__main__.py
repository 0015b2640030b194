"""Rides here and on an emulated Cortex-A72, and compares the figures.

Needs a Debian host and `apt install qemu-user-static`. Most of its time is numba compiling under emulation.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from tools.command_line import argument_parser

from . import sysroot

REPOSITORY = Path(__file__).parents[3]
MOST_APART_SII, MOST_APART_DB = 0.01, 0.3  # the processors round differently, and the loop is closed


def main() -> int:
    parser = argument_parser()
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache/amasker-vehicle-arm64",
        help="where the arm64 libraries and the compiled kernels are kept",
    )
    work = parser.parse_args().work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    root, source = work / "sysroot", work / "source"
    if not root.exists():
        sysroot.build(root, REPOSITORY)
    shutil.rmtree(source, ignore_errors=True)  # a copy, so that the checkout may change during the long run
    for folder in ("amasker_vehicle", "tools"):
        shutil.copytree(REPOSITORY / folder, source / folder)

    here = _ride([sys.executable], source, PYTHONPATH=source)
    emulated = _ride(
        ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", str(root), str(root / "usr/bin/python3")],
        source,
        PYTHONPATH=root / sysroot.LIBRARIES,
        NUMBA_CACHE_DIR=work / "kernels",
    )
    print(f"{'':42}{here['machine']:>9}{emulated['machine']:>9}")
    same = True
    for name, value in here["figures"].items():
        other = emulated["figures"][name]
        near = abs(value - other) <= (MOST_APART_SII if name.startswith("SII") else MOST_APART_DB)
        print(f"{name:42}{value:9.3f}{other:9.3f}{'' if near else '  differs'}")
        same &= near
    return 0 if same else 1


def _ride(python: list[str], source: Path, **variables: Path) -> Any:
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | {k: str(v) for k, v in variables.items()}
    return json.loads(
        subprocess.check_output([*python, "-m", "tools.checks.arm64.ride"], cwd=source, env=environment)
    )


if __name__ == "__main__":
    sys.exit(main())

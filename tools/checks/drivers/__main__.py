"""Runs the scenarios against real drivers.

Needs an x86-64 Debian host and `apt install qemu-system-x86 busybox-static cpio kmod iproute2`.
"""

import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

from tools.command_line import argument_parser

from . import scenarios, vm

REPOSITORY = Path(__file__).parents[3]


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(scenarios.__path__)]
    parser = argument_parser()
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"any of {', '.join(known)}")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path.home() / ".cache/amasker-vehicle-driver-tests",
        help="where the kernel and the compiled kernels are kept",
    )
    args = parser.parse_args()
    if unknown := set(args.scenarios) - set(known):
        parser.error(f"no scenario is named {', '.join(unknown)}; choose from {', '.join(known)}")
    names = args.scenarios or known

    # The VM works on a copy, which is the one folder that it may write to.
    share = args.work.resolve() / "share"
    for folder in ("amasker_vehicle", "tools"):
        shutil.rmtree(share / folder, ignore_errors=True)
        shutil.copytree(REPOSITORY / folder, share / folder, ignore=shutil.ignore_patterns("*.nb[ci]"))
    # Compiling under emulation would take many minutes, so the host compiles for a CPU that both have.
    environment = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CACHE_DIR": str(share / "numba"),
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": str(share),
    }
    guest = [sys.executable, "-u", "-m", "tools.checks.drivers.guest"]
    subprocess.run([*guest, "prepare", *names], cwd=share, env=os.environ | environment, check=True)
    return 0 if vm.run(args.work.resolve(), share, [*guest, "run", *names], environment) else 1


if __name__ == "__main__":
    sys.exit(main())

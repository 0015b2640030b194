"""Installs the last commit as a user would, and runs `demo` in a new folder.

Once from a built wheel and once from a git URL, in a new virtual environment. It needs a package index.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.command_line import argument_parser

REPOSITORY = Path(__file__).resolve().parents[2]


def main() -> None:
    for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):  # nothing may come from the checkout
        os.environ.pop(name, None)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=REPOSITORY, text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        clone, wheels, programs = Path(folder, "clone"), Path(folder, "wheels"), Path(folder, "venv/bin")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", REPOSITORY, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)

        def pip(*words: str | Path) -> None:
            subprocess.run([programs / "pip", "--quiet", "--disable-pip-version-check", *words], check=True)

        pip("wheel", "--no-deps", "--wheel-dir", wheels, clone)
        for source in (next(wheels.iterdir()), f"git+{clone.as_uri()}@{commit}"):
            print(f"== {source}", flush=True)
            pip("install", "--no-compile", source)
            empty = Path(tempfile.mkdtemp(dir=folder))
            subprocess.run([programs / "amasker-vehicle", "demo"], cwd=empty, check=True)
            if not list(empty.glob("demo/*.wav")):
                raise SystemExit("the demo wrote no sound")
            pip("uninstall", "--yes", "amasker-vehicle")
    print("Both installs ran the demo.")


if __name__ == "__main__":
    argument_parser().parse_args()
    main()

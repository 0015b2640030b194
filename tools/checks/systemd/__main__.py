"""Installs, supervises, updates and rolls back the service under a real systemd, in a container.

Needs root, debootstrap, systemd-container and a package index. The card is the simulated car. The
container's files are left in the work folder, with its journal.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

from ...command_line import argument_parser
from . import bluetooth, service
from .container import booted_copy, fetch_wheels, make_image

REPOSITORY = Path(__file__).resolve().parents[3]


def main() -> int:
    parser = argument_parser()
    parser.add_argument("--suite", default="bookworm", help="of Debian (default: bookworm)")
    parser.add_argument("--first", metavar="COMMIT", help="what to install first (default: the working tree)")
    parser.add_argument("--work", type=Path, default=Path.home() / ".cache/amasker-vehicle-systemd")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    image = args.work.resolve() / args.suite
    make_image(image, args.suite, [*service.PACKAGES, *bluetooth.PACKAGES])
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    fetch_wheels(image, project["dependencies"], REPOSITORY / "requirements.lock")
    failures = 0
    with booted_copy(image) as container:
        _export(None, container.root / "srv/checkout")
        _export(args.first, container.root / "srv/first")
        print(container("systemctl --version").splitlines()[0], flush=True)
        for step in (*service.STEPS, bluetooth.route_a_call):
            for finding, holds in step(container, service.Unit(container)):
                print("ok    " if holds else "FAILED", finding, flush=True)
                failures += not holds
    return int(failures > 0)


def _export(commit: str | None, folder: Path) -> None:
    folder.mkdir()
    pack = 'git archive "$1"' if commit else "git ls-files -z | tar -c --null -T -"
    script = f'{pack} | tar -x -C "$0"'
    subprocess.run(["bash", "-o", "pipefail", "-c", script, folder, commit or ""], cwd=REPOSITORY, check=True)


if __name__ == "__main__":
    sys.exit(main())

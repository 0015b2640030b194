"""A throwaway Debian that boots systemd under systemd-nspawn, with no network but its own loopback."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# The container gets a control group of its own, so the host need not run systemd.
_BOOT = """
group=/sys/fs/cgroup/amasker-vehicle-check-$$
mount -t tmpfs none /run && mount -t cgroup2 none /sys/fs/cgroup && mkdir "$group" || exit
sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" systemd-nspawn --boot --quiet --console=passive \
    --register=no --keep-unit --private-network --link-journal=no --directory "$0"
find "$group" -depth -type d -delete
"""
_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/sbin:/usr/bin",
    "LANG": "C.UTF-8",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": "/srv/wheels",
}


def wait_for(condition: Callable[[], object], patience_s: float = 120) -> bool:
    deadline_s = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline_s:
            return False
        time.sleep(0.5)
    return True


def make_image(image: Path, suite: str, packages: Sequence[str]) -> None:
    """`packages` are only fetched, so that installing them is part of what is checked."""
    if not image.exists():
        draft = image.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        base = "--variant=minbase", "--include=systemd,systemd-sysv,dbus,python3"
        subprocess.run(["debootstrap", *base, suite, draft], check=True, stdout=subprocess.DEVNULL)
        draft.rename(image)
    for words in (["update"], ["install", "--download-only", "--no-install-recommends", *packages]):
        subprocess.run(["chroot", image, "apt-get", "-qq", *words], check=True)


def fetch_wheels(image: Path, requirements: Sequence[str], lock: Path) -> None:
    (python,) = (image / "usr/lib").glob("python3.*")
    pip = [sys.executable, "-m", "pip", "-qq", "download", "-c", str(lock), "-d", str(image / "srv/wheels")]
    wheels = "--only-binary=:all:", "--python-version", python.name.removeprefix("python")
    subprocess.run([*pip, *wheels, *requirements, "hatchling", "setuptools", "wheel"], check=True)
    subprocess.run([*pip, "--no-deps", "pyalsaaudio"], check=True)


class Container:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._boot: subprocess.Popen[bytes] | None = None

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        """As root, in a shell. Standard error goes with standard output."""
        words = [
            shutil.which("nsenter") or "nsenter",
            "--all",
            f"--target={self._init()}",
            "sh",
            "-ec",
            script,
        ]
        return subprocess.run(
            words, env=_ENVIRONMENT, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def __call__(self, script: str) -> str:
        """What it prints. It must succeed."""
        result = self.run(script)
        if result.returncode:
            raise SystemExit(f"`{script}` failed in the container:\n{result.stdout[-3000:]}")
        return result.stdout.strip()

    def write(self, path: str, text: str) -> None:
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def boot(self) -> None:
        self.power_off()
        words = ["unshare", "--mount", "--cgroup", "sh", "-c", _BOOT, str(self.root)]
        environment = os.environ | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"}
        with self.root.with_suffix(".console").open("w") as console:
            self._boot = subprocess.Popen(words, env=environment, stdout=console, stderr=console)
        states = "running\n", "degraded\n"
        if not wait_for(
            lambda: self._init() and self.run("systemctl is-system-running").stdout in states, 600
        ):
            raise SystemExit("the container did not boot")

    def power_off(self) -> None:
        if self._boot:
            for nspawn in _children(self._boot.pid):
                os.kill(nspawn, signal.SIGTERM)  # which shuts the container down in order
            self._boot.wait()
            self._boot = None

    def _init(self) -> int | None:
        """The host's number for the container's first process."""
        if not self._boot or self._boot.poll() is not None:
            raise SystemExit(f"the container has stopped; see {self.root.with_suffix('.console')}")
        processes = (pid for nspawn in _children(self._boot.pid) for pid in _children(nspawn))
        return next(processes, None)


def _children(pid: int) -> list[int]:
    found = subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, text=True)
    return list(map(int, found.stdout.split()))


@contextmanager
def booted_copy(image: Path) -> Iterator[Container]:
    container = Container(image.with_suffix(".running"))
    shutil.rmtree(container.root, ignore_errors=True)
    subprocess.run(["cp", "--archive", "--reflink=auto", image, container.root], check=True)
    try:
        container.boot()
        yield container
    finally:
        container.power_off()

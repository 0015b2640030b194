"""A folder with Debian's arm64 Python and the locked libraries, made without root."""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

PACKAGES = ("python3", "libstdc++6", "libgomp1")
LIBRARIES = "opt/libraries"
_GLIBC_MINORS = range(17, 37)  # up to Debian 12's
# ONNX Runtime reads this file on import, and crashes on an x86 processor's.
_CORTEX_A72 = """processor\t: 0
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""


def build(folder: Path, repository: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        draft = Path(work, "root")
        for package in _download(Path(work, "apt")):
            subprocess.run(["dpkg-deb", "-x", package, draft], check=True)
        (draft / "proc").mkdir(exist_ok=True)
        (draft / "proc/cpuinfo").write_text(_CORTEX_A72)
        version = (draft / "usr/bin/python3").resolve().name.removeprefix("python")
        project = tomllib.loads((repository / "pyproject.toml").read_text())["project"]
        platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in _GLIBC_MINORS)]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--no-compile"]
        pip += [f"--python-version={version}", *(f"--platform={name}_aarch64" for name in platforms)]
        pip += [f"--target={draft / LIBRARIES}", f"--constraint={repository / 'requirements.lock'}"]
        subprocess.run([*pip, *project["dependencies"]], check=True)
        draft.rename(folder)


def _download(folder: Path) -> list[Path]:
    """With package lists of its own, so the host's stay as they are."""
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "archives/partial").mkdir(parents=True)
    (folder / "status").touch()
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": folder,
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES], check=True)
    return list(folder.glob("archives/*.deb"))

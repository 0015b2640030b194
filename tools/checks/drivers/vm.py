"""Boots Debian's kernel in QEMU, with the host's files read-only, and runs one command there as root."""

import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

MODULES = {
    "virtio_pci": "",
    "9pnet_virtio": "",
    "9p": "",
    "snd-aloop": "enable=1,1 id=Loopback,Second",
    "vcan": "",
    "can-raw": "",
}
_PASSED = "The VM's command succeeded."
_MOUNT_HOST = "mount -t 9p -o trans=virtio,version=9p2000.L,cache=loose,msize=262144"


def run(work: Path, share: Path, command: Sequence[str], environment: Mapping[str, str]) -> bool:
    """The command runs in `share`, which it may write to. Its output is printed as it comes."""
    kernel = _unpacked_kernel(work / "kernel")
    image = next(kernel.glob("boot/vmlinuz-*"))
    modules = _modules(kernel, image.name.removeprefix("vmlinuz-"))
    _pack(work / "initramfs", _init_script(modules, share, command, environment), modules)
    qemu = [
        *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-m", "1536", "-no-reboot"),
        *("-nodefaults", "-display", "none", "-serial", "stdio"),
        # One instruction takes one nanosecond of the VM's time, so the host's speed and load do not matter.
        *("-icount", "shift=0,sleep=off"),
        *("-kernel", str(image), "-initrd", str(work / "initramfs")),
        *("-append", "console=ttyS0 loglevel=2 panic=-1 mitigations=off"),
        *("-virtfs", "local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap"),
        *("-virtfs", f"local,path={share},mount_tag=share,security_model=none"),
    ]
    passed = False
    with subprocess.Popen(qemu, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as machine:
        for line in machine.stdout or ():
            print(line, end="", flush=True)
            passed |= line.strip() == _PASSED
    return passed


def _unpacked_kernel(folder: Path) -> Path:
    if not folder.exists():
        depends = subprocess.check_output(["apt-cache", "depends", "linux-image-amd64"], text=True)
        version = re.findall(r"Depends: linux-image-(\S+)", depends)[0]
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            subprocess.run(["apt-get", "download", f"linux-image-{version}"], cwd=draft, check=True)
            subprocess.run(["dpkg-deb", "-x", next(Path(draft).glob("*.deb")), f"{draft}/tree"], check=True)
            subprocess.run(["/sbin/depmod", "-b", f"{draft}/tree", version], check=True)
            Path(draft, "tree").rename(folder)
    return folder


def _modules(kernel: Path, version: str) -> list[Path]:
    """Each after those that it needs."""
    query = ["/sbin/modprobe", "-d", str(kernel), "-S", version, "--show-depends", "--all", *MODULES]
    paths = re.findall(r"insmod (\S+)", subprocess.check_output(query, text=True))
    return list(map(Path, dict.fromkeys(paths)))


def _init_script(
    modules: Sequence[Path], share: Path, command: Sequence[str], environment: Mapping[str, str]
) -> str:
    variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/run", "TMPDIR": "/run", **environment}
    settings = [f"{name}={value}" for name, value in variables.items()]
    inside = shlex.join(["/usr/bin/env", "-C", str(share), *settings, *command])
    return "\n".join(
        [
            "#!/busybox sh",
            "/busybox mkdir /bin /host && /busybox --install -s /bin",
            *(f"insmod /{module.name} {MODULES.get(module.stem, '')}" for module in modules),
            f"{_MOUNT_HOST},ro root /host",
            f"{_MOUNT_HOST} share {shlex.quote(f'/host{share}')}",
            "mount -t proc none /host/proc && mount -t sysfs none /host/sys",
            "mount -t devtmpfs none /host/dev && mount -t tmpfs none /host/run",
            "mkdir /host/dev/shm",
            "[ -d /host/etc/alsa ] && mount -t tmpfs none /host/etc/alsa",  # hides the host's sound servers
            "ulimit -l unlimited",
            f"chroot /host {inside} && echo {shlex.quote(_PASSED)}",
            "poweroff -f",
        ]
    )


def _pack(archive: Path, init_script: str, modules: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for file in (Path("/bin/busybox"), *modules):
            shutil.copy(file, folder)
        Path(folder, "init").write_text(init_script)
        Path(folder, "init").chmod(0o755)
        names = "\n".join(file.name for file in Path(folder).iterdir()).encode()
        cpio = ["cpio", "--create", "--quiet", "--format=newc"]
        archive.write_bytes(subprocess.check_output(cpio, input=names, cwd=folder))

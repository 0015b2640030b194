#!/bin/sh
# Sets up .venv from the lock file on Debian or Raspberry Pi OS. Safe to run again.
#   ./setup.sh           enough for the demo and the simulated car
#   ./setup.sh --sound   also the ALSA and PortAudio back ends, which are compiled
#   ./setup.sh --test    also everything that the tests need
set -eu
cd "$(dirname "$0")"

sound_packages="gcc libc6-dev python3-dev libasound2-dev portaudio19-dev"
case "$*" in
    "") extras="" packages="" ;;
    --sound) extras="[alsa,portaudio]" packages="$sound_packages" ;;
    --test) extras="[alsa,portaudio,test]" packages="$sound_packages chromium-headless-shell fonts-inter fonts-wqy-microhei iproute2 libspeexdsp1" ;;
    *) echo "usage: $0 [--sound | --test]" >&2; exit 2 ;;
esac
python3 -c "import ensurepip" 2>/dev/null || packages="python3-venv $packages"

missing=""
for package in $packages; do
    dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing="$missing $package"
done
if [ -n "$missing" ]; then
    echo "Installing system packages:$missing"
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get -q update
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends $missing
fi

python3 -c "import sys; sys.version_info >= (3, 11) or sys.exit('Python 3.11 or later is needed')"
python3 -m venv .venv
.venv/bin/python -m pip install --disable-pip-version-check -c requirements.lock -e ".$extras"

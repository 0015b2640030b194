"""A mixer that the real libasound reads, and that a test can turn."""

import subprocess
import time
from pathlib import Path

import numpy as np

# In the plugin's order. Volumes are in dB, but for `line`, which has only steps.
AT_FIRST = {
    "master": [-20, -20],
    "master_on": [1, 1],
    "pcm": [-10],
    "line": [30],
    "mic": [-20] * 8,
    "mic_on": [1],
    "boost": [-30],
    "mode": [0],
}
IN_DB = ("master", "pcm", "mic", "boost")


def compile_plugin(folder):
    library = folder / "mixer_card.so"
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-DPIC", source, "-o", library, "-lasound"], check=True)
    return library


class MixerCard:
    def __init__(self, folder, library, name="default"):
        self._file, self._away = folder / "mixer-values", folder / "mixer-unplugged"
        self.values = dict(AT_FIRST)
        self.config = (
            f'ctl_type.mixer_card.lib "{library}"\nctl.{name} {{ type mixer_card values "{self._file}" }}\n'
        )
        self._file.touch()
        self.set()

    def set(self, **values):
        self.values |= {name: np.broadcast_to(value, len(AT_FIRST[name])) for name, value in values.items()}
        steps = [value + 60 * (name in IN_DB) for name, values in self.values.items() for value in values]
        with (self._file if self._file.exists() else self._away).open("r+") as file:  # never seen empty
            file.write(" ".join(f"{step:2}" for step in steps))

    def unplug(self):
        self._file.rename(self._away)

    def plug_in(self):
        self._away.rename(self._file)


def eventually(condition):
    deadline_s = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline_s
        time.sleep(0.002)

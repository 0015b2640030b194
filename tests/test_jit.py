import copy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numba.core.errors import NumbaError

import amasker_vehicle
from amasker_vehicle.jit import bind, kernel


@pytest.fixture
def package(tmp_path):
    """One with no kernels, and an empty cache."""
    package = tmp_path / "amasker_vehicle"
    (package / "dsp").mkdir(parents=True)
    shutil.copy(Path(amasker_vehicle.__file__).with_name("jit.py"), package)
    shutil.copytree(Path(amasker_vehicle.__file__).with_name("compiling"), package / "compiling")
    (package / "__init__.py").touch()
    return package


def test_a_cached_kernel_is_compiled_again_when_another_file_changes(package, tmp_path):
    (package / "dsp/user.py").write_text(
        "from ..jit import kernel\nfrom .gain import GAIN\n@kernel\ndef gain(): return GAIN\n"
        "print(gain(), sum(gain.stats.cache_hits.values()))"
    )

    def run_with(gain):
        (package / "dsp/gain.py").write_text(f"GAIN = {gain}")
        words = [sys.executable, "-B", "-m", "amasker_vehicle.dsp.user"]
        return subprocess.check_output(words, cwd=tmp_path, text=True).split()

    assert [run_with(1), run_with(1), run_with(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


SIX_KERNELS = """
import os, time
from pathlib import Path
from ..jit import bind, kernel, on_two_cores

@kernel
def first(values, more: float): return sum(values) + more

def main():
    os.sched_getaffinity = lambda _: {0, 1}
    with on_two_cores():
        bound = [bind(first, (1,) * count) for count in range(1, 7)]
        for _ in range(600):  # meanwhile only the other process can compile
            if made_there := list(Path(__file__).parent.glob("__pycache__/*.nbc")):
                break
            time.sleep(0.1)
    print(bool(made_there), *(each(0.5) for each in bound))
"""


def test_a_second_process_compiles_some_of_the_kernels(package, tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (package / "dsp/user.py").write_text(SIX_KERNELS)
    words = [sys.executable, "-c", "from amasker_vehicle.dsp.user import main; main()"]
    assert subprocess.check_output(words, cwd=tmp_path, text=True) == "True 1.5 2.5 3.5 4.5 5.5 6.5\n"


def test_a_kernel_that_allocates_does_not_compile():
    with pytest.raises(NumbaError):
        kernel(lambda samples: (samples + 1)[0])(np.zeros(3))


class Mixed(NamedTuple):
    on: bool
    gain: np.float32
    steps: tuple[int, int]
    sound: np.ndarray


@kernel
def _mix(mixed: Mixed, offset: float, total: np.ndarray, row: int, scale: float) -> float:
    total[0] += mixed.on * mixed.gain * mixed.sound[row, mixed.steps[1]] * scale + offset
    return total[0]


def test_a_bound_kernel_sees_what_a_plain_call_sees_and_its_copy_has_its_own_arrays():
    sound, total = np.zeros((3, 8), np.float32), np.zeros(1)
    mixed = Mixed(True, np.float32(0.5), (7, 2), sound[:, ::-2])
    bound = bind(_mix, mixed, 0.25, total)
    sound[1, 3] = 6
    assert bound(1, 10) == _mix(mixed, 0.25, np.zeros(1), 1, 10.0) == total[0] == 30.25
    assert (copy.deepcopy(bound)(0, 1.0), total[0]) == (30.5, 30.25)

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.errors import NumbaError

import amasker_vehicle
from amasker_vehicle.jit import kernel


def test_a_cached_kernel_is_compiled_again_when_another_file_changes(tmp_path):
    package = tmp_path / "amasker_vehicle"
    (package / "dsp").mkdir(parents=True)
    shutil.copy(Path(amasker_vehicle.__file__).with_name("jit.py"), package)
    (package / "__init__.py").touch()
    (package / "dsp/user.py").write_text(
        "from ..jit import kernel\nfrom .gain import GAIN\n@kernel\ndef gain(): return GAIN\n"
        "print(gain(), sum(gain.stats.cache_hits.values()))"
    )

    def run_with(gain):
        (package / "dsp/gain.py").write_text(f"GAIN = {gain}")
        words = [sys.executable, "-B", "-m", "amasker_vehicle.dsp.user"]
        return subprocess.check_output(words, cwd=tmp_path, text=True).split()

    assert [run_with(1), run_with(1), run_with(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_a_kernel_that_allocates_does_not_compile():
    with pytest.raises(NumbaError):
        kernel(lambda samples: (samples + 1)[0])(np.zeros(3))

import subprocess
import sys

import pytest

SCRIPT = """
import os, resource, threading
from amasker_vehicle.audio.realtime import enter_realtime

def resident_mb():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 2**20

import mmap
untouched = mmap.mmap(-1, 2**28)
{prepare}
before_mb = resident_mb()
enter_realtime()
assert resident_mb() - before_mb < 5
assert len(b"x" * 2**26)
worker = threading.Thread(target=lambda: print(os.sched_getscheduler(0)))
worker.start()
"""
UNPRIVILEGED = """
resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
resource.setrlimit(resource.RLIMIT_MEMLOCK, (2**16, 2**16))
if os.geteuid() == 0:
    os.setuid(65534)
"""


def run(prepare):
    script = SCRIPT.format(prepare=prepare)
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)


@pytest.mark.parametrize("prepare", ["", UNPRIVILEGED], ids=["as_is", "unprivileged"])
def test_memory_does_not_grow_or_run_out_and_workers_keep_normal_priority(prepare):
    assert run(prepare).stdout == "0\n"


def test_one_warning_names_both_missing_limits():
    [warning] = run(UNPRIVILEGED).stderr.splitlines()
    assert "rtprio" in warning
    assert "memlock" in warning


def test_the_compilers_code_is_handed_back_and_still_works_afterwards():
    prepare = """
import numba
from amasker_vehicle.audio.realtime import release_spare_memory
double = numba.njit(lambda x: 2 * x)
double(1)
held_mb = resident_mb()
release_spare_memory()
assert double(2) == 4 and resident_mb() < held_mb - 20
assert double(0.25) == 0.5
"""
    run(prepare)

import os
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


@pytest.mark.skipif(os.geteuid(), reason="only root may lock past its limit, which a test cannot raise")
@pytest.mark.parametrize("function", ["enter_realtime", "keep_out_of_swap"])
def test_with_no_limit_even_later_sound_cannot_be_swapped(function):
    prepare = f"""
from amasker_vehicle.audio import realtime
resource.getrlimit = lambda _: (resource.RLIM_INFINITY,) * 2
realtime.{function}()
sound = b"x" * 2**27
(locked_kb,) = (int(line.split()[1]) for line in open("/proc/self/smaps_rollup") if line.startswith("Locked"))
assert 1024 * locked_kb > len(sound)
"""
    run(prepare)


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

"""Keeping the scheduler and paging from delaying the audio thread, and speech out of swap."""

import ctypes
import logging
import mmap
import os
import re
import resource
from pathlib import Path

log = logging.getLogger(__name__)

_PRIORITY = 45  # under the kernel's interrupt threads (50), which deliver the periods
_MCL_CURRENT, _MCL_FUTURE, _MCL_ONFAULT = 1, 2, 4
_LLVM_CODE = re.compile(rb"(?m)^(\w+)-(\w+) r-xp .*/libllvmlite\.so$")


def enter_realtime() -> None:
    """Call on the audio thread of a live device, before its first read. Warns once of what is not allowed."""
    refused = []
    if not raise_priority():
        refused.append(f"real-time priority (needs an rtprio limit of {_PRIORITY})")
    if not _lock_memory():
        refused.append("locked memory (needs an unlimited memlock limit, and keeps speech out of swap)")
    if refused:
        log.warning("no_realtime: running without %s, so sound may drop out under load", " or ".join(refused))


def keep_out_of_swap() -> None:
    """For any other process that holds speech. Locks are not inherited, and cgroups may not limit swap."""
    if _may_lock_all():
        _lock_memory()


def release_spare_memory() -> None:
    """Hands back what only start-up needed, which would otherwise stay locked."""
    libc = ctypes.CDLL(None)
    libc.malloc_trim(0)
    # LLVM's own code has loaded the kernels, and they never call it. If a reload needs it, it is read again.
    for start, end in _LLVM_CODE.findall(Path("/proc/self/maps").read_bytes()):
        size = int(end, 16) - int(start, 16)
        libc.madvise(ctypes.c_void_p(int(start, 16)), ctypes.c_size_t(size), mmap.MADV_DONTNEED)


def raise_priority(steps_lower: int = 0) -> bool:
    """Make the calling thread real-time, if that is allowed, at the audio thread's priority or under it."""
    limit, _ = resource.getrlimit(resource.RLIMIT_RTPRIO)
    priority = (limit if 0 < limit < _PRIORITY else _PRIORITY) - steps_lower
    try:
        # Threads that this one starts do slow work, and must not inherit its priority.
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority))
    except OSError:
        return False
    return True


def _may_lock_all() -> bool:
    return resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] == resource.RLIM_INFINITY


def _lock_memory() -> bool:
    # ONFAULT pins pages as they are used, instead of loading every library and thread stack whole.
    flags = _MCL_CURRENT | _MCL_ONFAULT
    if _may_lock_all():
        flags |= _MCL_FUTURE  # under a finite limit, this would make later allocations fail
    return ctypes.CDLL(None).mlockall(flags) == 0

"""The clock of deadlines. Programs on one computer share it; nobody can set it, and it runs on in sleep."""

import time


def clock_s() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)

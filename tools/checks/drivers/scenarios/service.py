"""The real service survives xruns and unplugs, says when it is not playing, and is soon heard again."""

import signal
import time

from .. import loopback
from ..bench import Bench, prepare, running

__all__ = ["prepare", "run"]

XRUNS, UNPLUGS = 20, 5
MOST_SILENCE_S = 2.0
_PATIENCE_S = 30.0


def run() -> None:
    with running() as bench:
        print("before:", bench.status()["health"])
        after_xruns = [_provoke_xrun(bench) for _ in range(XRUNS)]
        print(f"{XRUNS} xruns: the masker was silent for at most {max(after_xruns):.2f} s")
        after_unplugs = [_replug(bench) for _ in range(UNPLUGS)]
        print(f"{UNPLUGS} unplugs: the masker was silent for at most {max(after_unplugs):.2f} s more")
        print("after:", bench.status()["health"])
    assert max(after_xruns + after_unplugs) <= MOST_SILENCE_S


def _provoke_xrun(bench: Bench) -> float:
    xruns = bench.status()["health"]["xruns"]
    bench.service.send_signal(signal.SIGSTOP)
    time.sleep(0.3)
    bench.service.send_signal(signal.SIGCONT)
    silence_s = _recover(bench)
    assert bench.status()["health"]["xruns"] > xruns
    return silence_s


def _replug(bench: Bench) -> float:
    loopback.unplug()
    time.sleep(1)
    status = bench.status()
    assert status["health"]["not_playing"], status
    assert status["seats"]["rear"]["privacy"] == "exposed", status
    loopback.plug_in()
    return _recover(bench)


def _recover(bench: Bench) -> float:
    """The longer of the silence until the masker is back, and of any a second later."""
    silence_s = bench.seconds_until_masker(_PATIENCE_S)
    time.sleep(1)
    status = bench.status()
    silence_s = max(silence_s, bench.seconds_until_masker(_PATIENCE_S))
    if silence_s > MOST_SILENCE_S:
        print(f"silent for {silence_s:.2f} s: {status['seats']['rear']['reason']}; {status['health']}")
    return silence_s

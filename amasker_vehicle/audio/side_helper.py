"""The process that holds one PCM beside the card, and moves its bytes to or from the service.

pyalsaaudio keeps the GIL while it opens a PCM, and a plugin may block or crash, so none of this can be in the
service's own process. It imports no numerical library, which keeps it small.

Standard input is a socket. The service sends a fresh socket over it for each attempt, and the answers are
JSON: `format` and `channels` if the PCM opens, and then a `problem` when the attempt is over.
"""

import json
import signal
import socket
import struct
import sys
from contextlib import closing, suppress
from time import monotonic, sleep
from typing import NoReturn

from ..errors import InputError
from .alsa_pcm import Pcm, PcmRequest, alsaaudio
from .realtime import keep_out_of_swap, raise_priority
from .streams import SAMPLE_BYTES, STALL_S, StreamFailed

BUFFER_S = 0.2  # room adds no delay
LARGEST_MESSAGE_BYTES = 2**18
# It heads each period to play, with the silence to lead a start in. The answer is what was still queued.
FRAMES = struct.Struct("i")
RAN_DRY = -1

_LONGEST_OPEN_S = 5.0
_SHORTEST_WAIT_S = 0.001


def main(request: PcmRequest) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    raise_priority(steps_lower=1)
    keep_out_of_swap()
    with socket.socket(fileno=0) as control, suppress(ConnectionError):
        while descriptors := socket.recv_fds(control, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as link:
                try:
                    _attempt(request, control, link)
                except (StreamFailed, InputError, alsaaudio.ALSAAudioError, RuntimeError) as failure:
                    control.send(json.dumps({"problem": str(failure)}).encode())
                _die_in(0)


def _attempt(request: PcmRequest, control: socket.socket, link: socket.socket) -> None:
    _die_in(_LONGEST_OPEN_S)
    spare_periods = round(BUFFER_S * request.rate / request.period_frames)
    with closing(Pcm(request, spare_periods, tuple(SAMPLE_BYTES))) as pcm:
        control.send(json.dumps({"format": pcm.format, "channels": pcm.channels}).encode())
        try:
            if request.direction == "capture":
                _capture(pcm, link)
            else:
                _play(pcm, link, request.rate)
        finally:
            _die_in(STALL_S)


def _capture(pcm: Pcm, link: socket.socket) -> NoReturn:
    """One that stands still is given up, since PipeWire leaves it so for good if its node was missing."""
    deadline_s, woken = monotonic() + STALL_S, False
    while True:
        _die_in(STALL_S)
        sound = pcm.read()
        _die_in(0)
        if sound:
            link.sendall(sound)
            deadline_s = monotonic() + STALL_S
        else:
            if woken:
                sleep(_SHORTEST_WAIT_S)  # a plugin that is always ready must not spin at real-time priority
            pcm.wait(deadline_s)
        woken = not sound


def _play(pcm: Pcm, link: socket.socket, rate: int) -> None:
    buffer_frames, started, refused_frames = pcm.info["buffer_size"], False, 0
    while message := link.recv(LARGEST_MESSAGE_BYTES):
        (lead_frames,), sound = FRAMES.unpack_from(message), message[FRAMES.size :]
        _die_in(STALL_S)
        room = pcm.handle.avail()
        flowing = started and 0 <= room < buffer_frames
        # What finds no room is dropped.
        written = pcm.handle.write(sound if flowing else bytes(lead_frames * pcm.frame_bytes) + sound)
        _die_in(0)
        link.send(FRAMES.pack(buffer_frames - room if flowing else RAN_DRY if started else lead_frames))
        started = written >= 0  # an xrun leaves the stream ready to start again
        refused_frames = 0 if written > 0 else refused_frames + len(sound) // pcm.frame_bytes
        if refused_frames > STALL_S * rate:
            raise StreamFailed(f"{pcm.name} takes no sound")


def _die_in(seconds: float) -> None:
    """Nothing else ends a call that hangs in a plugin. The service starts another process. 0 calls it off."""
    signal.setitimer(signal.ITIMER_REAL, seconds)


if __name__ == "__main__":
    main(PcmRequest(*json.loads(sys.argv[1])))

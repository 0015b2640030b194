"""Keeping one PCM beside the card open, through a process of its own."""

import json
import logging
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, Generic, TypeVar

from ..layout.media import Port
from ..layout.model import Audio
from . import side_helper
from .alsa_pcm import PcmRequest
from .side_streams import Sink, Source
from .streams import STALL_S

log = logging.getLogger(__name__)

Stream = TypeVar("Stream", Source, Sink)

RETRY_S = 0.5
_TRIAL_S = 2 * STALL_S  # a PCM that has failed may open and still move no sound


class SidePcm(Generic[Stream]):
    """The audio thread uses `stream` while there is one. A thread of this object's does all the waiting."""

    def __init__(self, key: str, kind: type[Stream], port: Port, audio: Audio) -> None:
        """`key` is the port's in the layout. The process starts now, and opens the PCM after `open`."""
        assert port.pcm
        self._key, self._port, self._audio = key, port, audio
        self._kind: type[Stream] = kind
        self._request = PcmRequest(
            port.pcm,
            kind.direction,
            audio.rate,
            max(port.channels) + 1,
            audio.period_frames,
            name_key="pcm",
            channels_key="the count of channels needed",
        )
        self.stream: Stream | None = None
        self.problem: str | None = f"{port.pcm} is being opened"
        self._logged: set[str] = set()  # since it last worked
        self._control: socket.socket | None = None
        self._wanted, self._closing = threading.Event(), threading.Event()
        self._keeper = threading.Thread(target=self._keep_open, name=key, daemon=True)
        self._keeper.start()

    def open(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._closing.set()
        self._wanted.set()
        if control := self._control:
            with suppress(OSError):
                control.shutdown(socket.SHUT_RDWR)
        self._keeper.join()

    def _keep_open(self) -> None:
        while not self._closing.is_set():
            try:
                blocked = self._run_helper() == -signal.SIGALRM
                self._fail(f"{self._request.name} {'blocks' if blocked else 'has crashed'}")
            except OSError as error:
                self._fail(f"cannot start a process for {self._request.name}: {error.strerror}")
            self._closing.wait(RETRY_S)

    def _run_helper(self) -> int:
        """Its exit status."""
        words = [sys.executable, "-P", "-m", side_helper.__name__, json.dumps(self._request)]
        control, its_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with control:
            with its_end:  # in a session of its own, since Ctrl-C is for the service
                helper = subprocess.Popen(words, stdin=its_end.fileno(), start_new_session=True)
            self._control = control
            self._wanted.wait()
            with suppress(OSError, EOFError):
                while not self._closing.is_set():
                    self._attempt(control)
        with suppress(subprocess.TimeoutExpired):
            helper.wait(STALL_S)
        helper.kill()
        return helper.wait()

    def _attempt(self, control: socket.socket) -> None:
        """Each has a new socket, so that no sound from before a failure can come after it."""
        link, its_end = socket.socketpair(type=self._kind.socket_type)
        with link:
            with its_end:
                socket.send_fds(control, [b"o"], [its_end.fileno()])
            link.setblocking(False)
            try:
                if "problem" not in (answer := _receive(control)):
                    self.stream = self._kind(
                        link, answer["format"], answer["channels"], self._port, self._audio
                    )
                    if not (self._logged and select.select([control], [], [], _TRIAL_S)[0]):
                        self.problem, self._logged = None, set()
                    answer = _receive(control)
                self._fail(answer["problem"])
            finally:
                self.stream = None
                self._closing.wait(RETRY_S)  # which also lets the audio thread finish with the socket

    def _fail(self, problem: str) -> None:
        self.problem = problem
        if problem not in self._logged and not self._closing.is_set():
            self._logged.add(problem)
            log.warning("pcm_failed: %s: %s", self._key, problem)


def _receive(control: socket.socket) -> dict[str, Any]:
    if not (message := control.recv(side_helper.LARGEST_MESSAGE_BYTES)):
        raise EOFError
    return json.loads(message)

"""One card whose output comes back as its input: exactness, loop delay, xruns and unplugs, with no engine."""

import threading
import time
from contextlib import closing, suppress

import numpy as np

from amasker_vehicle.audio.alsa import AlsaStreams
from amasker_vehicle.audio.alsa_pcm import Pcm, PcmRequest
from amasker_vehicle.audio.card import SoundCard
from amasker_vehicle.audio.device import DeviceUnavailable, StreamRestarted
from amasker_vehicle.audio.listing import alsa_offers
from amasker_vehicle.audio.realtime import enter_realtime
from amasker_vehicle.audio.streams import SAMPLE_BYTES
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.model import Audio

from .. import loopback

AUDIO = Audio(capture="hw:Loopback,1", playback="hw:Loopback,0", capture_channels=8, playback_channels=8)
XRUNS = 20
NOISE = np.random.default_rng(0).uniform(-1, 1, (25, AUDIO.period_frames, 8)).astype(np.float32)


def run() -> None:
    enter_realtime()
    assert "hw:CARD=Loopback,DEV=1" in [offer.name for offer in alsa_offers() if offer.formats]
    _negotiate()
    with closing(SoundCard(AUDIO, AlsaStreams)) as device:
        assert len(survive("alsa", device)) == 1


def _negotiate() -> None:
    """Whoever opens one end of a loopback first leaves the other end with only those settings."""
    narrow = Audio(
        capture="hw:Loopback,1", playback="hw:Loopback,0,1", capture_channels=6, playback_channels=6
    )
    for sample_format in SAMPLE_BYTES:
        with closing(Pcm(PcmRequest.of_card(AUDIO, "playback"), 0, [sample_format])) as other_end:
            other_end.write(bytes(other_end.frame_bytes * other_end.info["buffer_size"]))
            with closing(Pcm(PcmRequest.of_card(narrow, "capture"), 0, list(SAMPLE_BYTES))) as pcm:
                assert (pcm.format, pcm.channels) == (sample_format, 8)
    with closing(Pcm(PcmRequest.of_card(AUDIO, "playback"), 0, ["S16_LE"])) as other_end:
        other_end.write(bytes(other_end.frame_bytes * other_end.info["buffer_size"]))
        try:
            Pcm(
                PcmRequest.of_card(narrow.model_copy(update={"rate": 16_000}), "capture"),
                0,
                list(SAMPLE_BYTES),
            )
        except InputError as error:
            print(f"each format and the card's own channel count were taken; refused: {error}")
        else:
            raise AssertionError("a rate that was not granted went unnoticed")


def survive(name: str, device: SoundCard) -> set[int]:
    np.testing.assert_array_equal(0, 0)  # loads it now, since reading the host's files would cause an xrun
    loopback.settle(device)
    delays = set()
    for index in range(XRUNS):
        time.sleep(0.1 + 0.0007 * index)
        _until(device, StreamRestarted)
        delays.add(_loop_delay(device))
    print(f"{name}: {XRUNS} xruns; loop delays {sorted(delays)} frames")
    unplugged_s = time.monotonic()
    threading.Thread(target=loopback.unplug).start()
    _until(device, DeviceUnavailable)
    print(f"{name}: let go of the card {time.monotonic() - unplugged_s:.2f} s after an unplug")
    time.sleep(0.5)
    loopback.plug_in()
    plugged_s = time.monotonic()
    _until(device, StreamRestarted)
    back_s = time.monotonic() - plugged_s
    delays.add(_loop_delay(device))
    print(f"{name}: open {back_s:.2f} s after a replug; loop delays {sorted(delays)} frames")
    assert back_s < 2
    return delays


def _until(device: SoundCard, event: type[Exception]) -> None:
    deadline_s = time.monotonic() + 10
    while time.monotonic() < deadline_s:
        with suppress(StreamRestarted, DeviceUnavailable):
            try:
                device.write(np.ones_like(device.read()))  # sound that must not outlive the failure
            except event:
                return
    raise AssertionError(f"no {event.__name__}")


def _loop_delay(device: SoundCard) -> int:
    """Of a stream that has just been opened. Only silence may come before the noise, which is bit-exact."""
    periods = []
    for period in NOISE:
        periods.append(device.read())
        device.write(period)
    captured = np.concatenate(periods)
    delay = int(captured.any(axis=1).argmax())
    np.testing.assert_array_equal(captured[delay:], np.concatenate(NOISE)[: len(captured) - delay])
    return delay

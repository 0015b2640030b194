"""PCMs beside the card: their clocks, their absence, and their hangs."""

import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from amasker_vehicle.audio.side_pcms import WithPcms
from amasker_vehicle.audio.side_streams import Pace
from amasker_vehicle.layout.load import load_layout

LAYOUT = load_layout("pi", ['media=[{name="music", pcm="absent"}]', "assistant.uplink.pcm=cabin_out"])
ON_FIFOS = 'media=[{name="music", pcm="cabin_in"}]', "assistant.uplink.pcm=cabin_out"
CALL_ON_FIFOS = "call.far_end.pcm=no_writer", "call.uplink.pcm=no_reader"


@pytest.mark.parametrize("ppm", [-250, 0, 250])
def test_a_drifting_clock_neither_runs_dry_nor_piles_up(ppm):
    audio = LAYOUT.audio.model_copy(update={"rate": 16_000, "period_frames": 128})
    pace, made, delays = Pace(audio, 1), 0, []
    in_hand = pace.spare_frames
    for period in range(1, 125 * 60):
        due = round(period * 128 * (1 + ppm * 1e-6))
        in_hand += len(pace.resampled(np.zeros((due - made, 1), np.float32))) - 128
        made = due
        pace.note(in_hand)
        delays.append(in_hand)
    assert min(delays) > 0 and max(delays) < 2.2 * pace.spare_frames
    assert ppm or np.ptp(delays) == 0


class Card:
    live = True

    def read(self):
        return np.ones((192, 8), np.float32)


def ride_until(device, condition, uplink=None):
    """The first period after which the condition holds."""
    for _ in range(30_000):
        period = device.read()
        device.send({"assistant": uplink})
        if condition(period):
            return period
        time.sleep(0.002)
    raise AssertionError(device.problems)


def test_an_absent_pcm_is_silent_and_named_while_the_card_goes_on(fifo_card):
    fifo_card()
    with closing(WithPcms(Card(), LAYOUT)) as device:
        period = ride_until(
            device, lambda _: list(device.problems) == ["media.music"] and "cannot" in str(device.problems)
        )
        assert "absent" in device.problems["media.music"]
    assert period.shape == (192, 10) and period[:, :8].all() and not period[:, 8:].any()


def test_sound_passes_both_ways_unchanged(fifo_card):
    card, layout = fifo_card(), load_layout("pi", [*ON_FIFOS])
    tone = 0.5 * np.sin(2 * np.pi * np.arange(192)[:, None] / 48, dtype=np.float32)
    with closing(WithPcms(Card(), layout)) as device:
        ride_until(device, lambda _: not device.problems, tone)
        card.send(np.tile(np.hstack([tone, -tone / 2]), (100, 1)).tobytes())
        period = ride_until(device, lambda period: period[0, 8:].any() and period[:, 8].std() > 0.35, tone)
        for _ in range(100):
            ride_until(device, lambda _: True, tone)
        uplink = np.frombuffer(card.receive(4 * 48_000), "<f4")
    np.testing.assert_allclose(period[:, 9], -period[:, 8] / 2, atol=1e-6)
    assert period[:, 8].max() == pytest.approx(0.5, abs=0.01) == uplink[-4800:].max()


# In a process of its own, so that a hang which holds the GIL fails the test and not the whole run.
RIDE_BESIDE_HANGS = """
from contextlib import closing
from tests.audio.test_side_streams import *

with closing(WithPcms(Card(), load_layout("pi", [*ON_FIFOS, *CALL_ON_FIFOS]))) as device:
    ride_until(device, lambda _: sum("blocks" in each for each in device.problems.values()) == 4)
    print(*sorted(device.problems), flush=True)
"""


def test_pcms_that_hang_in_open_read_or_write_are_named_and_never_hold_up_the_card(fifo_card, tmp_path):
    card = fifo_card()  # which neither sends nor takes any sound
    with card.config.open("a") as config:
        for name in ("no_writer", "no_reader"):
            os.mkfifo(tmp_path / name)
        plugin = "type file; slave.pcm { type null }"
        config.write(f'\npcm.no_writer {{ {plugin}; file "/dev/null"; infile "{tmp_path}/no_writer" }}')
        config.write(f'\npcm.no_reader {{ {plugin}; file "{tmp_path}/no_reader" }}')
    words = [sys.executable, "-c", RIDE_BESIDE_HANGS]
    told = subprocess.check_output(words, cwd=Path(__file__).parents[2], text=True, timeout=120)
    assert told.split() == ["assistant", "call", "call.far_end", "media.music"]


def test_the_process_of_a_pcm_loads_no_large_library_and_keeps_pipewire_on_its_node():
    code = (
        "import amasker_vehicle.audio.side_helper, os, sys; print(os.environ['PIPEWIRE_ALSA'], *sys.modules)"
    )
    env = os.environ | {"PIPEWIRE_ALSA": "{ alsa.rate=48000 }"}
    words = set(subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split())
    assert {"node.dont-reconnect=true", "alsa.rate=48000"} <= words
    assert not words & {"numpy", "pydantic"}

"""PCMs beside the card: their clocks, and their absence."""

import time

import numpy as np
import pytest

from amasker_vehicle.audio.side_pcms import WithPcms
from amasker_vehicle.audio.side_streams import Pace
from amasker_vehicle.layout.load import load_layout

LAYOUT = load_layout("pi", ['media=[{name="music", pcm="absent"}]', "assistant.uplink.pcm=cabin_out"])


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


def test_an_absent_pcm_is_silent_and_named_while_the_card_goes_on(fifo_card):
    fifo_card()
    device = WithPcms(Card(), LAYOUT)
    period = device.read()
    for _ in range(2000):
        if "assistant" not in device.problems:
            break
        time.sleep(0.01)
    problems = device.problems
    device.close()
    assert period.shape == (192, 10) and period[:, :8].all() and not period[:, 8:].any()
    assert list(problems) == ["media.music"]
    assert "absent" in problems["media.music"]

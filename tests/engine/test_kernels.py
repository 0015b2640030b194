"""The small steps from which capture and render are built."""

import numpy as np
import pytest

from amasker_vehicle.engine.capture.media import to_mid_and_side
from amasker_vehicle.engine.capture.microphones import find_deaf, measure_levels, remove_dc
from amasker_vehicle.engine.render.noise import Noise
from amasker_vehicle.hearing.bands import BANDS, band_densities
from amasker_vehicle.hearing.sii import NORMAL_SPEECH_DENSITY

from .rides import UNDECIMATED, parts

TIME_S = np.arange(16_000) / 16_000


def test_an_offset_goes_and_a_low_voice_stays():
    sound = (0.5 + np.sin(2 * np.pi * 100 * TIME_S))[None].astype(np.float32)
    remove_dc(sound, 1 / 480, np.zeros(1, np.float32))
    assert (sound[0, 8000:].mean(), sound[0, 8000:].var()) == pytest.approx((0, 0.5), abs=0.005)


def test_hiss_is_flat_and_a_rumble_is_not():
    sound = np.array(
        [np.random.default_rng(0).normal(size=16_000), np.sin(2 * np.pi * 80 * TIME_S)], np.float32
    )
    rumble, hiss = np.zeros((2, 2))
    measure_levels(sound, 0.0, rumble, hiss)
    assert (rumble[0], hiss[0]) == pytest.approx((1, 1), abs=0.1)
    assert rumble[1] > 1000 * hiss[1]


@pytest.mark.parametrize(
    ("rumble", "hiss", "expected"),
    [
        ([1, 1, 1, 1e-3], [1e-3, 1e-3, 1e-3, 1e-6], [3]),
        ([1, 1e-4, 1e-4, 1e-4], [1e-3, 1e-4, 1e-4, 1e-4], [1, 2, 3]),
        ([1, 1, 1e-3, 1e-3], [1e-2, 1e-2, 1e-5, 1e-5], []),
        ([1e-4] * 4, [1e-4] * 4, []),
    ],
    ids=["one hums", "most hiss", "half are behind a partition", "the cabin is quiet"],
)
def test_a_deaf_microphone_is_told_from_a_quiet_one(rumble, hiss, expected):
    deaf = np.zeros(4, bool)
    find_deaf(np.array(rumble, float), np.array(hiss, float), 1e-6, deaf)
    assert np.flatnonzero(deaf).tolist() == expected


def test_mid_and_side_hold_both_channels_and_an_offset_is_no_sound():
    left, right, mid, side = np.random.default_rng(0).uniform(-1, 1, (4, 192)).astype(np.float32)
    to_mid_and_side(left, right, mid, side)
    assert np.array([mid + side, mid - side]) == pytest.approx(np.array([left, right]), abs=1e-6)
    assert to_mid_and_side(0 * left + 0.3, 0 * left + 0.3, mid, side) == pytest.approx(0, abs=1e-7)


def test_the_noise_reaches_each_ear_with_the_density_that_was_asked_for():
    model, state = parts(*UNDECIMATED)
    noise, feeds = Noise(model, state), []
    state.masker.need_density[:2] = NORMAL_SPEECH_DENSITY
    for _ in range(1000):
        noise.process()
        feeds.append(noise.out.feeds.copy())
    at_ears = np.einsum("sb,seb->eb", band_densities(np.hstack(feeds), 16_000), state.listeners.to_ear)
    assert 10 * np.log10(at_ears[:2] / NORMAL_SPEECH_DENSITY)[:, 4 : BANDS - 1] == pytest.approx(0, abs=2)
    assert not np.hstack(feeds)[2:].any()

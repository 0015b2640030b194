import numpy as np
import pytest
from scipy.signal import lfilter

from amasker_vehicle.dsp.delay import arrivals, correlations
from amasker_vehicle.dsp.fade import ramp, towards
from amasker_vehicle.dsp.fft import as_complex, irfft_parts, rfft_parts
from amasker_vehicle.dsp.fir import FADE_SAMPLES, Fir
from amasker_vehicle.dsp.noise_floor import follow_floor
from amasker_vehicle.dsp.resampling import decimate, decimator, interpolate, interpolator, low_pass
from amasker_vehicle.dsp.ring import Ring, read, write


def noise(*shape, seed=0):
    return 0.1 * np.random.default_rng(seed).standard_normal(shape, np.float32)


def test_filters_convolve_across_blocks_of_any_length():
    rng = np.random.default_rng(0)
    taps, sound = rng.standard_normal((2, 3, 16), np.float32), rng.standard_normal((3, 300), np.float32)
    fir = Fir.of(taps, 3)
    output = np.hstack([fir.process(block.copy()) for block in np.split(sound, [1, 129, 136, 200], axis=1)])
    expected = [sum(lfilter(row[i], 1, sound[i]) for i in range(3)) for row in taps]
    assert output == pytest.approx(np.array(expected), abs=1e-4)


def test_new_taps_fade_in():
    fir = Fir.of(np.zeros((1, 1, 8), np.float32), 1)
    fir.set_taps(np.eye(1, 8, dtype=np.float32)[None])
    output = np.hstack([fir.process(np.ones((1, 10), np.float32)) for _ in range(5)])[0]
    assert output == pytest.approx(np.minimum(np.arange(50) / FADE_SAMPLES, 1))


@pytest.mark.parametrize("points", [60, 128, 234])
def test_the_transforms_agree_with_numpy(points):
    sound, parts, back = (
        noise(3, points),
        np.zeros((3, 2, points // 2 + 1), np.float32),
        noise(3, points, seed=1),
    )
    rfft_parts(sound, parts)
    irfft_parts(parts, back)
    assert as_complex(parts) == pytest.approx(np.fft.rfft(sound), abs=1e-5)
    assert back == pytest.approx(sound, abs=1e-6)


@pytest.mark.parametrize("decimation", [1, 2, 3])
def test_the_polyphase_resamplers_are_one_low_pass_filter(decimation):
    periods, columns, response = noise(5, 30 * decimation, 4), np.array([3, 1]), low_pass(decimation)
    down, up = decimator(decimation, 2), interpolator(decimation, 2)
    slow, fast = np.zeros((5, 2, 30), np.float32), np.zeros_like(periods)
    for period, block, answer in zip(periods, slow, fast, strict=True):
        decimate(down, period, columns, block)
        interpolate(up, block, columns, answer)
    assert np.hstack(slow) == pytest.approx(
        lfilter(response, 1, np.vstack(periods).T[columns])[:, ::decimation], abs=1e-6
    )
    stuffed = np.kron(np.hstack(slow), np.eye(1, decimation))
    assert np.vstack(fast).T[columns] == pytest.approx(lfilter(decimation * response, 1, stuffed), abs=1e-6)
    assert not fast[..., [0, 2]].any()


@pytest.mark.parametrize("delay_samples", [64, 100, 100.25, 150.999, 256])
def test_a_ring_delays_a_tone_by_parts_of_a_sample(delay_samples):
    def tone(samples):
        return np.sin(2 * np.pi * 5000 * samples / 16_000)[None].astype(np.float32)

    ring, block = Ring.of(1, 256), np.zeros((1, 64), np.float32)
    for samples in np.split(np.arange(640), [7, 200, 390, 500]):
        write(ring, tone(samples))
    read(ring, float(delay_samples), block)
    assert np.abs(block - tone(640 - delay_samples + np.arange(64))).max() < 0.01
    assert ring.in_order() == pytest.approx(tone(np.arange(384, 640)), abs=1e-6)


def test_a_fade_is_a_straight_line_that_stops_at_its_goal():
    gain, blocks = 1.0, np.ones((4, 10), np.float32)
    for block in blocks:
        before, gain = gain, towards(gain, 0.25, 0.25)
        ramp(block, before, gain)
    assert blocks.ravel() == pytest.approx(np.maximum(1 - np.arange(1, 41) / 40, 0.25))


def test_a_noise_floor_falls_at_once_rises_slowly_and_leaves_silence():
    assert follow_floor(4.0, 1.0, 1.1, 0.01) == 1
    assert follow_floor(1.0, 4.0, 1.1, 0.01) == pytest.approx(1.1)
    assert follow_floor(0.0, 4.0, 1.1, 0.01) == pytest.approx(0.04)


@pytest.mark.parametrize("delay", [20, 333])
def test_an_echo_is_found_at_its_delay_under_louder_noise(delay):
    sent = noise(4096)
    heard = np.roll(sent, delay) + 0.5 * np.roll(sent, delay + 3) + 3 * noise(2, 4096, seed=1)
    responses = correlations([np.fft.fft(heard) * np.fft.fft(sent).conj()], np.arange(-4, 500))
    assert arrivals(responses, np.ones(4)).argmax() == delay

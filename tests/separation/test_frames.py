import numpy as np
import pytest

from amasker_vehicle.separation.frames import BAND_SUMS, all_spectra, band_sums, bark_sums, powers


@pytest.mark.parametrize("rate_hz", [16_000, 14_700])
def test_a_tone_has_its_mean_square_in_its_bark_band(rate_hz):
    tone = np.sin(2 * np.pi * 1850 * np.arange(2048) / rate_hz).astype(np.float32)
    bark = powers(all_spectra(tone))[-1] @ BAND_SUMS @ bark_sums(rate_hz)
    assert bark[12] == pytest.approx(0.5, rel=0.03)  # 1720 to 2000 Hz


def test_the_kernel_sums_the_same_bands_as_training():
    bins, sums = (
        np.random.default_rng(0).random((3, len(BAND_SUMS)), np.float32),
        np.zeros((3, 64), np.float32),
    )
    band_sums(bins, sums)
    assert sums == pytest.approx(bins @ BAND_SUMS, rel=1e-5)

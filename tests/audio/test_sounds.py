"""An installer's own masking sounds."""

import numpy as np
import pytest
import soundfile
from scipy import signal

from amasker_vehicle.audio.sounds import load_texture, load_textures
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.speech import CLIPS

RATE_HZ = 22_050
TIME_S = np.arange(3 * RATE_HZ) / RATE_HZ
NOISE = 0.1 * np.random.default_rng(0).standard_normal(len(TIME_S))


def below(cut_hz):
    return signal.sosfilt(signal.butter(8, cut_hz, fs=RATE_HZ, output="sos"), NOISE)


def saved(folder, sound, name="sound.wav"):
    soundfile.write(folder / name, sound, RATE_HZ)
    return folder / name


def test_a_file_gives_its_colour_and_its_flicker(tmp_path):
    drops = NOISE * (0.3 + 2 * np.repeat(np.random.default_rng(1).random(750) < 0.1, 90)[: len(NOISE)])
    hiss, dull, patter = (load_texture(saved(tmp_path, sound)) for sound in (NOISE, below(1000), drops))
    assert hiss.gains.std() < 0.15 and patter.gains[:, 8:].std() > 0.5
    assert dull.shape[14] < 0.01 * dull.shape[4] and hiss.shape[14] > 0.5 * hiss.shape[4]
    assert dull.gains[:, 14:].std() < 0.05  # plain noise fills the bands that it lacks


def test_silence_around_it_and_channels_in_opposite_phase_do_no_harm(tmp_path):
    sound = np.pad(NOISE, 5 * RATE_HZ)
    texture = load_texture(saved(tmp_path, np.c_[sound, -sound], "Pluie d'été.FLAC"))
    assert texture.shape == pytest.approx(load_texture(saved(tmp_path, NOISE)).shape, rel=0.05)


@pytest.mark.parametrize(
    ("sound", "reason"),
    [
        (NOISE[:RATE_HZ], "too short"),
        (NOISE[:0], "too short"),
        (0 * NOISE, "silent"),
        (0 * NOISE + 0.5, "silent"),
        (below(60), "only a rumble"),
        (0.5 * np.sin(2 * np.pi * 2500 * TIME_S) * (TIME_S % 0.5 < 0.4) + 0.1 * NOISE, "mostly tones"),
        (0.5 * np.sin(2 * np.pi * 1100 * TIME_S + 130 * np.sin(2 * np.pi * 3 * TIME_S)), "mostly tones"),
        (NOISE * (TIME_S % 1 < 0.4), "mostly pauses"),
    ],
    ids=["short", "empty", "silent", "an offset", "a rumble", "beeps", "a siren", "a hissing alarm"],
)
def test_a_file_that_cannot_mask_is_refused_with_the_reason(tmp_path, sound, reason):
    with pytest.raises(InputError, match=f"sound.wav cannot mask speech: it is {reason}"):
        load_texture(saved(tmp_path, sound))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["sounds=[{name='surf', file='surf.wav'}]"], "surf.wav: no such file"),
        (["sounds=[{name='Rain', file='rain.wav'}]"], "a sound named 'Rain' already"),
        (["seats.driver.sound=rian"], "unknown sound 'rian'; did you mean 'rain'?"),
    ],
)
def test_a_layouts_mistake_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        load_textures(load_layout("sedan", settings))


def test_check_refuses_a_voice_as_a_sound(cli):
    done = cli("check", "sedan", "--set", f"sounds=[{{name='talk', file='{CLIPS / 'cori-1.opus'}'}}]")
    assert done.returncode == 2 and "mostly tones" in done.stderr

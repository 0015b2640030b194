from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest

from amasker_vehicle.audio.mixer import Control, mixer_name, read_controls
from amasker_vehicle.audio.mixer_changes import correction
from amasker_vehicle.audio.mixer_guard import MixerGuard
from amasker_vehicle.layout.audio import Audio

from .mixer_card import AT_FIRST, eventually

AUDIO = Audio(capture_channels=8, playback_channels=2)


class Card:
    """Its mixer acts on the sound. Levels are in dB over those at the first setting."""

    live = True

    def __init__(self, mixer):
        self._mixer = mixer

    def gain(self, *names):
        return 10 ** (sum(np.subtract(self._mixer.values[name], AT_FIRST[name]) for name in names) / 20)

    def read(self):
        return np.ones((4, 8), np.float32) * self.gain("mic")

    def write(self, playback):
        self.played_db = 20 * np.log10(playback[0] * self.gain("master", "pcm") + 1e-10)


@contextmanager
def guarding(mixer, audio=AUDIO):
    """Gives the guard, and a function for the level of each loudspeaker."""
    card = Card(mixer)

    def played_db():
        guard.write(np.ones((4, 2), np.float32))
        return list(card.played_db.round(2))

    with closing(MixerGuard(card, audio, read_controls(audio))) as guard:
        eventually(lambda: not guard.warnings)
        yield guard, played_db


def test_every_kind_of_control_is_read_through_libasound(mixer_card):
    mixer_card.set(master=[-6, -12], mode=1)
    found = {(c.side, c.name, c.kind): (c.values, c.highest_db, c.either_side) for c in read_controls(AUDIO)}
    for side in ("playback", "capture"):
        assert found.pop((side, "Boost", "volume")) == ((-30,), 0, True)
        assert found.pop((side, "Amplifier Mode", "choice")) == ((1,), None, True)
    assert found == {
        ("playback", "Master", "volume"): ((-6, -12), 0, False),
        ("playback", "Master", "switch"): ((1, 1), None, False),
        ("playback", "PCM", "volume"): ((-10,), 0, False),
        ("playback", "Line", "volume"): ((30,), None, False),
        ("capture", "Mic", "volume"): ((-20,) * 8, 0, False),
        ("capture", "Mic", "switch"): ((1,) * 8, None, False),
    }
    assert read_controls(AUDIO.model_copy(update={"capture": "other", "playback": "other"})) == ()


@pytest.mark.parametrize(
    ("pcm", "mixer"),
    [
        ("hw:CARD=sndrpi,DEV=0", "hw:sndrpi"),
        ("plughw:1,0", "hw:1"),
        ("hw:DEV=1,CARD=UMC-1820", "hw:UMC-1820"),
        ("dmix:Card2", "hw:Card2"),
        ("USB Audio: - (hw:2,0)", "hw:2"),
        ("cabin", "cabin"),
    ],
)
def test_a_pcm_leads_to_its_cards_mixer(pcm, mixer):
    assert mixer_name(pcm) == mixer


def test_no_setting_of_the_mixer_is_louder_than_the_calibrated_one(mixer_card):
    rng = np.random.default_rng(0)
    with guarding(mixer_card) as (guard, played_db):
        mixer_card.set(master=0, pcm=-4)
        eventually(lambda: played_db() == [0, 0])
        assert "'Master' is +20.0 dB" in guard.warnings[0] and "down by 26.0 dB" in guard.warnings[0]
        assert guard.doubt is None
        for _ in range(30):
            before = guard.warnings
            mixer_card.set(master=rng.integers(-40, 1, 2), pcm=rng.integers(-20, 1))
            eventually(lambda before=before: guard.warnings != before and max(played_db()) <= 0)
        mixer_card.set(**AT_FIRST)
        eventually(lambda: not guard.warnings)
        assert played_db() == [0, 0]


def test_a_change_of_input_gain_is_undone_in_each_channel(mixer_card):
    with guarding(mixer_card) as (guard, _):
        mixer_card.set(mic=[-32, -20, -8, -20, -20, -20, -20, -14])
        eventually(lambda: guard.warnings)
        assert guard.read() == pytest.approx(1)
        assert guard.doubt is None


@pytest.mark.parametrize(
    ("setting", "named", "plays"),
    [
        ({"line": 31}, "'Line'", False),
        ({"mode": 1}, "'Amplifier Mode'", False),
        ({"master_on": 0}, "switch 'Master'", False),
        ({"mic_on": 0}, "switch 'Mic'", True),
        ({"boost": -40}, "'Boost' is -10.0 dB", True),
    ],
)
def test_a_change_of_unknown_effect_ends_the_claim_of_privacy(setting, named, plays, mixer_card):
    with guarding(mixer_card) as (guard, played_db):
        mixer_card.set(**setting)
        eventually(lambda: guard.doubt and played_db()[0] == (0 if plays else -200))
        assert named in guard.doubt


def test_an_ignored_control_changes_nothing(mixer_card):
    audio = AUDIO.model_copy(update={"ignored_mixer_controls": ("line",)})
    with guarding(mixer_card, audio) as (guard, played_db):
        mixer_card.set(line=60, pcm=-7)
        eventually(lambda: guard.warnings)
        assert (played_db(), guard.doubt) == ([0, 0], None)


def test_a_card_that_comes_back_at_full_volume_is_silent_until_its_mixer_is_read(mixer_card):
    with guarding(mixer_card) as (guard, played_db):
        mixer_card.unplug()
        eventually(lambda: guard.doubt and played_db() == [-200, -200])
        mixer_card.set(master=0)
        mixer_card.plug_in()
        eventually(lambda: max(played_db()) > -200)
        assert played_db() == [0, 0]


def test_one_of_several_input_gains_is_not_taken_for_all_of_them():
    first, second = (Control(name, "capture", "volume", (0.0, 0.0), 30.0) for name in ("ADC1", "ADC2"))
    raised = replace(first, values=(6.0, 6.0))
    assert correction([first], [raised], AUDIO, "capture").gains == pytest.approx(0.5, abs=0.01)
    assert not correction([first, second], [raised, second], AUDIO, "capture").exact

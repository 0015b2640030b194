import tracemalloc

import numpy as np
import pytest
import soundfile

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.separation.recording import separate_recording

from .scenes import improvement_db, road, talk


@pytest.mark.parametrize(("suffix", "rate_hz", "spare"), [("wav", 48_000, 8), ("FLAC", 44_100, 0)])
def test_each_seat_gets_its_speech_in_step_with_the_recording(cli, tmp_path, suffix, rate_hz, spare):
    front, rear = (talk("sedan", seat, who, 0.2, 4.1, 4.1, rate_hz=rate_hz) for seat, who in ((0, 0), (3, 1)))
    mixture = front + rear + road("sedan", 50, 4.1, rate_hz)
    recording = tmp_path / f"Fahrt über Land.{suffix}"
    soundfile.write(recording, np.pad(mixture, ((0, spare), (0, 0))).T / 10, rate_hz, "PCM_24")
    result = cli("separate", "sedan", recording, "--out", tmp_path / "new" / "out")
    assert result.returncode == 0, result.stderr
    assert len(list((tmp_path / "new" / "out").iterdir())) == 4
    for seat, truth, microphone in (("driver", front, 0), ("rear_right", rear, 6)):
        speech, found_hz = soundfile.read(tmp_path / "new" / "out" / f"{seat}.wav")
        assert (found_hz, len(speech)) == (rate_hz, mixture.shape[1])
        assert improvement_db(speech, mixture[microphone], truth[microphone]) > 4


@pytest.mark.parametrize(("method", "reason"), [("cardioids", "two microphones"), ("magic", "phase-error")])
def test_a_method_that_cannot_be_used_is_refused(cli, tmp_path, method, reason):
    soundfile.write(tmp_path / "in.wav", np.zeros((100, 4)), 16_000)
    result = cli("separate", "pi", tmp_path / "in.wav", "--out", tmp_path / "out", "--method", method)
    assert result.returncode == 2
    assert reason in result.stderr
    assert not (tmp_path / "out").exists()


def cut_flac(path):
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, (40_000, 4)), 16_000, format="FLAC")
    path.write_bytes(path.read_bytes()[:150_000])


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_text("words"), "not a WAV or FLAC"),
        (lambda path: soundfile.write(path, np.zeros((100, 2)), 16_000), "has 2 channels"),
        (lambda path: soundfile.write(path, np.zeros((100, 6)), 16_000), "has 6 channels.*captures 8"),
        (lambda path: soundfile.write(path, np.zeros((100, 16)), 16_000), "audio.capture_channels=16"),
        (lambda path: path.mkdir(), "not a plain file"),
        (lambda path: soundfile.write(path, np.zeros((100, 4)), 100), "100 Hz"),
        (lambda path: soundfile.write(path, np.zeros((0, 4)), 16_000), "no sound"),
        (cut_flac, "damaged"),
    ],
)
def test_a_bad_recording_is_named_and_leaves_no_output(tmp_path, make, reason):
    make(tmp_path / "in.wav")
    with pytest.raises(InputError, match=rf"in\.wav: .*{reason}"):
        separate_recording(load_layout("pi"), tmp_path / "in.wav", tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def separated(tmp_path, layout, microphones):
    soundfile.write(tmp_path / "in.wav", microphones.T, 16_000, "FLOAT")
    outputs = separate_recording(load_layout(layout), tmp_path / "in.wav", tmp_path)
    return [soundfile.read(path)[0] for path in outputs]


@pytest.mark.parametrize(
    ("inputs", "spoil", "warning"),
    [
        ([], lambda sound: sound, None),
        ([2, 3], np.zeros_like, "channels 2 and 3 are silent"),
        ([0, 1, 2, 3], np.zeros_like, "channels 0, 1, 2 and 3 are silent"),
        (
            [1],
            lambda sound: 0.2 + np.random.default_rng(0).normal(0, 3e-5, sound.shape),
            "channel 1 is silent",
        ),
        ([0, 1], lambda sound: sound[:1], "channels 0 and 1 are copies"),
        ([0], lambda sound: np.clip(2 * sound / abs(sound).max(), -1, 1), "channel 0 is clipped"),
        ([3], lambda sound: np.where(sound == sound.max(), np.nan, sound), "channel 3 is not finite"),
    ],
)
def test_faulty_inputs_are_named(tmp_path, caplog, inputs, spoil, warning):
    microphones = talk("pi", 0, 0, 0, 1, 1)
    microphones = 0.5 * microphones / abs(microphones).max()
    microphones[inputs] = spoil(microphones[inputs])
    assert np.isfinite(separated(tmp_path, "pi", microphones)).all()
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)


def test_a_seat_with_a_dead_microphone_is_served_by_its_other_one(tmp_path):
    front, rear = (talk("sedan", seat, who, 0.2, 4.1, 4.1) for seat, who in ((0, 0), (3, 1)))
    mixture = front + rear + road("sedan", 50, 4.1, 16_000)
    mixture[[0, 7]] = 0
    driver, _, _, rear_right = separated(tmp_path, "sedan", mixture)
    assert improvement_db(driver, mixture[1], front[1]) > 4
    assert improvement_db(rear_right, mixture[6], rear[6]) > 4


@pytest.mark.parametrize(("gain", "offset"), [(2.0**31, 0), (1e-12, 0), (1, 0.4)])
def test_the_unit_and_a_dc_offset_change_nothing(tmp_path, gain, offset):
    microphones = talk("pi", 0, 0, 0, 1, 1) + talk("pi", 3, 1, 0, 1, 1)
    usual, unusual = (
        separated(tmp_path, "pi", each)[0] for each in (microphones, gain * microphones + offset)
    )
    assert np.linalg.norm(unusual / gain - usual) < 0.01 * np.linalg.norm(usual)


def test_the_recording_is_never_overwritten(tmp_path):
    soundfile.write(tmp_path / "driver.wav", np.zeros((100, 4)), 16_000)
    with pytest.raises(InputError, match="overwrite"):
        separate_recording(load_layout("pi"), tmp_path / "driver.wav", tmp_path)


@pytest.mark.parametrize(("frames", "rate_hz"), [(1, 8_000), (16_000, 16_000), (22_051, 22_050)])
def test_any_length_comes_back_the_same(tmp_path, frames, rate_hz):
    soundfile.write(tmp_path / "in.wav", np.full((frames, 4), 0.1), rate_hz)
    outputs = separate_recording(load_layout("pi"), tmp_path / "in.wav", tmp_path)
    assert [soundfile.info(path).frames for path in outputs] == [frames] * 4


def test_memory_does_not_grow_with_the_recording(tmp_path):
    second, peaks = talk("pi", 0, 0, 0, 1, 1).T, []
    for seconds in (1, 3, 12):
        soundfile.write(tmp_path / "in.wav", np.tile(second, (seconds, 1)), 16_000)
        tracemalloc.start()
        separate_recording(load_layout("pi"), tmp_path / "in.wav", tmp_path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 2 * second.nbytes

"""Sound files as recorders, pipes and editors leave them."""

import io
import struct

import numpy as np
import pytest
import soundfile

from amasker_vehicle.errors import InputError
from amasker_vehicle.sound_files import SoundReader

RATE_HZ = 8000
SOUND = np.random.default_rng(0).integers(-100, 100, (20_001, 3)) / 128  # exact in every format


def encoded(kind="WAV", subtype="PCM_16", sound=SOUND):
    file = io.BytesIO()
    soundfile.write(file, sound, RATE_HZ, subtype, format=kind)
    return file.getvalue()


def with_data_size(wav, size):
    """The header that a recorder writes when it has this many bytes of sound."""
    at = wav.index(b"data") + 4
    return (
        wav[:4]
        + struct.pack("<I", min(size + at - 4, 2**32 - 1))
        + wav[8:at]
        + struct.pack("<I", size)
        + wav[at + 4 :]
    )


def read(tmp_path, content):
    (tmp_path / "ride").write_bytes(content)
    return np.concatenate(list(SoundReader(tmp_path / "ride").seconds()))


@pytest.mark.parametrize("kind", ["WAV", "WAVEX"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("size", [0, 4096, 18_000])
def test_a_wav_whose_header_is_stale_is_read_whole(tmp_path, caplog, kind, subtype, size):
    assert np.array_equal(read(tmp_path, with_data_size(encoded(kind, subtype), size)), SOUND)
    assert "holds 2.5 s" in caplog.text


def test_an_rf64_whose_header_is_stale_is_read_whole(tmp_path):
    early, whole = encoded("RF64", sound=SOUND[:1000]), encoded("RF64")
    assert np.array_equal(read(tmp_path, early + whole[len(early) :]), SOUND)


def test_silence_after_a_stale_header_is_sound_too(tmp_path):
    sound = np.pad(SOUND, ((4000, 0), (0, 0)))
    assert np.array_equal(read(tmp_path, with_data_size(encoded(sound=sound), 6000)), sound)


@pytest.mark.parametrize("size", [0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF])
def test_a_wav_from_a_pipe_is_read_whole(tmp_path, caplog, size):
    assert np.array_equal(read(tmp_path, with_data_size(encoded(), size)), SOUND)
    assert not caplog.text


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize(
    "tail",
    [
        b"LIST\4\0\0\0INFO",
        b"iXML\3\0\0\0<a>\0id3 \x10\0\0\0" + bytes(16),
        b"iXML\3\0\0\0<a>cue \4\0\0\0" + bytes(400),
        b"TAG" + bytes(125),
    ],
)
def test_notes_after_the_sound_are_not_taken_for_sound(tmp_path, caplog, subtype, tail):
    assert np.array_equal(read(tmp_path, encoded(subtype=subtype) + tail), SOUND)
    assert not caplog.text


def test_a_cut_wav_gives_what_it_holds_and_says_so(tmp_path, caplog):
    assert np.array_equal(read(tmp_path, encoded()[: 44 + 6 * RATE_HZ + 3]), SOUND[:RATE_HZ])
    assert "says 2.5 s, but it holds 1.0 s" in caplog.text


def test_a_flac_from_a_pipe_is_read_whole(tmp_path, caplog):
    flac = bytearray(encoded("FLAC"))
    flac[22:42] = bytes(20)  # the length and the checksum, which an encoder fills in only if it can seek
    assert np.array_equal(read(tmp_path, flac), SOUND)
    assert not caplog.text


def test_wav_files_end_to_end_are_refused(tmp_path):
    with pytest.raises(InputError, match="RIFF"):
        read(tmp_path, 2 * encoded())


def test_any_damage_gives_sound_or_one_message(tmp_path):
    rng, outcomes = np.random.default_rng(0), set()
    for content in 60 * [encoded(kind, sound=SOUND[:500]) for kind in ("WAV", "RF64", "FLAC")]:
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(0, 100, 2)] = rng.integers(0, 256, 2)
        (tmp_path / "ride").write_bytes(damaged.tobytes())
        try:
            outcomes.add(sum(block.size for block in SoundReader(tmp_path / "ride").seconds()) > 0)
        except InputError as error:
            outcomes.add(str(error).partition(": ")[0])
    assert outcomes - {False} == {True, str(tmp_path / "ride")}

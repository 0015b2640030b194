"""Short rides with a head unit."""

import numpy as np

from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.ride import Scene, ride
from amasker_vehicle.simulation.speech import find_voices, read_speech

from .rides import RATE_HZ, car, new_engine

PHONE = ("call.far_end.pcm=far", "call.uplink.pcm=up", "assistant.uplink.pcm=assistant")


def car_with(*inputs, more=(), name="pi"):
    listed = ", ".join(f"{{{each}}}" for each in inputs)
    return car(name, (f"media=[{listed}]", *more))


def podcast(seconds, start_s=0.5, line_dba=68):
    """(frame, 1), in a voice that no passenger has."""
    speech = read_speech(find_voices()[2][0], RATE_HZ, line_dba, seconds)
    return np.pad(speech, (round(start_s * RATE_HZ), 0))[:, None]


def band(seconds, start_s=0.3):
    """(frame, 2): a wide, steady sound with a beat, as of a loud band."""
    rng, frames = np.random.default_rng(1), round(seconds * RATE_HZ)
    spectra = np.fft.rfft(rng.normal(size=(frames, 3)), axis=0)
    hz = np.fft.rfftfreq(frames, 1 / RATE_HZ)
    noises = np.fft.irfft(spectra * ((hz < 8000) / np.sqrt(hz.clip(200)))[:, None], axis=0)
    beat = 1 + 0.5 * np.sin(2 * np.pi * 2 * np.arange(frames) / RATE_HZ)[:, None]
    return np.pad(beat * (noises[:, :2] + 2 * noises[:, 2:]), [(round(start_s * RATE_HZ), 0), (0, 0)])


def at_level(vehicle, sound, level_dba, index=0):
    return media.at_level(vehicle[0], vehicle[0].layout.media[index], sound.astype(np.float32), level_dba)


def drive_with(vehicle, sounds, seconds, **scene):
    head_unit = media.HeadUnit(vehicle[0].layout, new_engine(*vehicle), sounds)
    return ride(*vehicle, Scene(seconds, **scene), head_unit), head_unit


def without(vehicle, heard, sound, index=0):
    """(seat, ear, frame): what was played besides this input."""
    layout = vehicle[0].layout
    late = round(media.OWN_DELAY_S * RATE_HZ) * (layout.media[index].kind == "reference")
    sound = np.pad(sound, [(late, len(heard.playback)), (0, 0)])[: len(heard.playback)]
    return media.at_ears(vehicle[0], heard.playback - media.feeds(layout, layout.media[index], sound))


def level_dba(sound, start_s, end_s):
    """Of the loudest row."""
    return float(dba(sound[..., round(start_s * RATE_HZ) : round(end_s * RATE_HZ)], RATE_HZ).max())

"""All that the stages share. It is allocated once, and each part has one writer: the stage of its name.

An array's axes are named where it is declared. Ears are numbered left, right, seat after seat. The talkers
are the seats and then, if the layout has a phone, the far end. A media input has two signals, mid and side.
A *density* is in Pa²/Hz, and a path such as `to_ear` is a gain of power.
"""

# ruff: noqa: RUF009

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import IntEnum, auto
from typing import Any

import numpy as np

from ..dsp.ring import Ring
from ..hearing.levels import pascals
from ..hearing.texture import Texture
from .audience import Audience
from .controls import Controls
from .reasons import Reason

NEVER_S = 1e9
FAR_END_PA2 = pascals(60.0) ** 2  # A-weighted: the level to which its AGC brings it
F32 = np.float32


def _array(axes: str, dtype: type = float, fill: float = 0) -> Any:
    return field(init=False, metadata={"axes": axes.split(), "dtype": dtype, "fill": fill})


def _ring(channels: str, samples: str) -> Any:
    return field(init=False, metadata={"axes": [channels, samples]})


class Shed(IntEnum):
    """What the engine leaves out. Masking and the limiter are never shed."""

    NOTHING = 0
    RELAY = 1
    SEPARATOR = 1  # it rests when no relay needs it


class LoopState(IntEnum):
    """The health of the way from the loudspeakers back to the microphones. Each allows less than the last."""

    HEALTHY = auto()
    WAITING = auto()  # for a check to fall due, or for its result
    MEASURING = auto()  # what plays goes into a check, so it must be noise and no copy of a microphone
    SUSPECT = auto()  # the stream has started or the echo has jumped, so the caps are lowered too
    FAULTY = auto()  # a check has found that the ears may get more than was calibrated
    SILENCED = auto()  # until the next try


@dataclass(slots=True)
class Inputs:
    """Written by the engine's caller."""

    controls: Controls
    noise_key: bytes
    road_memory: np.ndarray | None
    occupants: tuple[bool, ...]
    cue: np.ndarray | None
    textures: Mapping[str, Texture] = field(default_factory=dict)
    voices: tuple[float, ...] = ()  # as `Engine.voices`
    shed: Shed = Shed.NOTHING
    started: bool = False  # a period has been answered
    period: np.ndarray = _array("frame column", F32)  # of full scale


# capture


@dataclass(slots=True)
class Microphones:
    heard_pa: np.ndarray = _array("microphone sample", F32)
    deaf: np.ndarray = _array("microphone", bool)


@dataclass(slots=True)
class Media:
    """Of full scale. The last input is the far end, if there is one."""

    period: np.ndarray = _array("frame input_signal", F32)
    signals: np.ndarray = _array("input_signal sample", F32)  # a reference's are lined up with their sound
    densities: np.ndarray = _array("input_signal band", F32)
    silent_s: np.ndarray = _array("input", fill=NEVER_S)
    # Of references:
    alignments: np.ndarray = _array("media", int)  # grows each time the delay is found anew
    aligned_s: np.ndarray = _array("media")  # of sound since then
    first_gains: np.ndarray = _array("media microphone")  # no path had more power then
    problems: tuple[Reason | None, ...] = ()  # by media
    learning: bool = False  # one is not cancelled yet, so no new talker can be noticed


@dataclass(slots=True)
class Aec:
    cleaned_pa: np.ndarray = _array("microphone sample", F32)
    residual_echo: np.ndarray = _array("microphone bin", F32)  # the expected |FFT|² of a block's, in Pa²
    without_media_pa: Ring = _ring("microphone", "check")
    echo_jump: int = 0  # 1 if the echo as a whole has just jumped, -1 if it has collapsed
    playing: np.ndarray = _array("loudspeaker", bool)  # its sound is still in the air
    path_match: np.ndarray = _array("loudspeaker", fill=1)  # how much of the last checked paths is left
    erle_db: float | None = None  # as the filter expects it; None while nothing plays
    media_paths: np.ndarray = _array("signal microphone bin")  # as learned, in Pa² at full scale
    media_path_errors: np.ndarray = _array("signal microphone bin")


# talkers


@dataclass(slots=True)
class Separation:
    speech_pa: np.ndarray = _array("seat sample", F32)  # at the seat's microphone
    speech_blocks: int = 0  # for which speech has been made without a break
    shares: np.ndarray = _array("seat band", F32)  # of what the seat's microphone hears; 0 at rest
    voice_scores: np.ndarray = _array("seat", fill=0.5)
    interference_pa2: np.ndarray = _array("seat bark")  # other zones' speech, for the paper's masker


@dataclass(slots=True)
class FarEnd:
    speech_pa: np.ndarray = _array("one sample", F32)  # as if spoken 1 m away
    density: np.ndarray = _array("band")  # a little ahead of the speech
    step_density: np.ndarray = _array("band")
    silent_s: float = NEVER_S
    speaking: bool = False


@dataclass(slots=True)
class Talkers:
    speaking: np.ndarray = _array("talker", bool)
    silent_s: np.ndarray = _array("talker", fill=NEVER_S)
    density: np.ndarray = _array("talker band")  # at 1 m, as last seen
    step_density: np.ndarray = _array("talker band")  # the unbiased mean over the last step
    voiced_s: np.ndarray = _array("seat")  # in the last step
    to_ear: np.ndarray = _array("seat ear band")  # through the air
    crosstalk: np.ndarray = _array("seat seat band")  # at the second's microphones, over the first's own
    noise_density: np.ndarray = _array("microphone band")
    shouting: np.ndarray = _array("seat", bool)
    noise_known: bool = False
    mistakable: np.ndarray = _array("seat seat", bool)  # the first's voice may be this private neighbour's
    doubted: np.ndarray = _array("seat", bool)  # its voice may be a private outsider's
    may_be_relayed: np.ndarray = _array(
        "seat", bool
    )  # it has the floor, and the voice is no private outsider's


# plan


@dataclass(slots=True)
class Policy:
    audience: Audience = field(init=False)
    revision: int = 0  # grows with every change of what follows
    found_by_voice: np.ndarray = _array("seat", bool)
    departures: np.ndarray = _array("seat", int)  # grows each time the seat is left
    cues: np.ndarray = _array("seat", int)  # grows each time the switches ask for one
    aim_sii: np.ndarray = _array("talker ear")  # 0 where the talker is not masked
    masking: bool = False  # somebody would be masked if they spoke
    relay_volumes: np.ndarray = _array("seat seat")  # talker, listener; 0 where there must be no relay


@dataclass(slots=True)
class Listeners:
    """Each ear is in the posture where it gets the least masker. A masker's need and cover are for there."""

    to_ear: np.ndarray = _array("loudspeaker ear band")
    shares: np.ndarray = _array("loudspeaker ear")  # these two as in hearing.coverage.Loudspeakers
    drives: np.ndarray = _array("loudspeaker ear band")
    voice_factors: np.ndarray = _array("seat ear band")  # what the worst posture adds to each voice
    upright: np.ndarray = _array("ear")  # the masker's level at an upright head, over that
    over_upright: np.ndarray = _array("ear")  # its level in the posture that gets most, over that upright
    masker_caps_pa2: np.ndarray = _array("ear")
    revision: int = 0  # grows with every change of the next
    safety_factors: np.ndarray = _array("loudspeaker ear")  # the most it may get, over the calibration
    upright_caps_pa2: np.ndarray = _array("ear")  # for a sound from the ear's own loudspeaker


@dataclass(slots=True)
class Road:
    density: np.ndarray = _array("ear band")
    memory: np.ndarray = field(init=False)  # as plan.road.MEMORY_SHAPE


@dataclass(slots=True)
class Ducking:
    playing: np.ndarray = _array("media", bool)
    media_gains: np.ndarray = _array("media seat", fill=1)  # amplitudes
    relay_gains: np.ndarray = _array("seat", fill=1)  # amplitudes, by listener
    far_end_ducked: bool = False
    cause: Reason | None = None  # why maskers give way
    masker_shares: np.ndarray = _array("ear", fill=1)  # 0 at an ear that must hear a warning
    most_density: np.ndarray = _array("ear band", fill=np.inf)  # that the others' maskers may bring there
    uncovered: np.ndarray = _array("seat", bool)  # those seats, and any whose masker has had to give way too


@dataclass(slots=True)
class PromptLift:
    revision: int = 0  # grows with every change of the equalisers
    equalisers: np.ndarray = _array("media one equaliser_tap", F32)
    most: np.ndarray = _array("media", fill=1)  # the power of an equalised copy, of full scale
    routes: np.ndarray = _array("loudspeaker media", bool)


@dataclass(slots=True)
class MediaPresence:
    density: np.ndarray = _array("ear band")  # surely there now
    step_density: np.ndarray = _array("ear band")
    signal_densities: np.ndarray = _array("signal band")  # of full scale, smoothed
    room_pa2: np.ndarray = _array("ear", fill=np.inf)  # what media leave of the caps


@dataclass(slots=True)
class Exposure:
    to_ear: np.ndarray = _array("talker ear band")  # by every way, in the worst posture
    cover_density: np.ndarray = _array("ear band")  # road, masker and media over the last step
    sii: np.ndarray = _array("talker ear", fill=np.nan)  # of the last seconds of speech; NaN until known
    capped: np.ndarray = _array("ear", bool)  # the masker was held down when somebody last spoke


@dataclass(slots=True)
class MaskerPlan:
    voices: np.ndarray = _array("talker band")  # the densities at 1 m that are planned for
    density: np.ndarray = _array("talker ear band")  # of the masker that hides this voice
    opening: float = 0.0  # 1 as a masked talker begins a turn, and 0 once their first words are over


@dataclass(slots=True)
class RelayPlan:
    revision: int = 0  # grows with every change of the next three
    equalisers: np.ndarray = _array("seat seat equaliser_tap", F32)  # listener, talker; with the gates
    beamformer: np.ndarray = _array("loudspeaker seat beamformer_tap", F32)
    most_pa2: np.ndarray = _array("seat", fill=1)  # of a listener's signal, for their cap
    most_lifts: np.ndarray = _array("seat", fill=1)  # by talker: the power that the compressor may add
    routes: np.ndarray = _array("seat seat", bool)  # talker, listener: would be relayed if they spoke
    open: np.ndarray = _array("seat", bool)  # by talker
    needed: bool = False  # somebody who has spoken lately would be relayed
    spill_to_ear: np.ndarray = _array("seat ear band")
    limits: tuple[str | None, ...] = ()  # by talker: the code of the reason why a partner is hard to reach


@dataclass(slots=True)
class DownlinkPlan:
    routes: int = 0  # grows with each new beamformer
    beamformer: np.ndarray = _array("loudspeaker one beamformer_tap", F32)
    drive: float = 0.0  # from the far end's speech to the beamformer's input
    to_ear: np.ndarray = _array("ear band")
    gain: float = 0.0  # an amplitude, under 1 while the call is not private


@dataclass(slots=True)
class Probe:
    density: np.ndarray = _array("ear band")
    despite_mute: bool = False  # a call or media, which mute leaves alone, wait for the check


# render; feeds are of full scale


@dataclass(slots=True)
class Masker:
    need_density: np.ndarray = _array("ear band")
    swells: np.ndarray = _array("band", fill=1)


@dataclass(slots=True)
class Sounds:
    extra_density: np.ndarray = _array("ear band")  # over the masker's need; below zero in a texture's dips


@dataclass(slots=True)
class Noise:
    feeds: np.ndarray = _array("loudspeaker sample", F32)
    step_feeds: np.ndarray = _array("loudspeaker band")  # their mean densities, as really played
    step_density: np.ndarray = _array("ear band")  # of that, at an upright head
    least_density: np.ndarray = _array("ear band")  # and as `Listeners` has the ear
    spared_density: np.ndarray = _array("ear band")  # what media played in its place
    withheld_density: np.ndarray = _array("ear band")  # for a warning, in its last block


@dataclass(slots=True)
class Relay:
    feeds: np.ndarray = _array("loudspeaker sample", F32)
    listening: np.ndarray = _array("ear", bool)
    recent_voices_pa: Ring = _ring("seat", "step")  # the separated speech, as compressed
    mean_lifts: np.ndarray = _array("seat", fill=1)  # of power, by the compressor


@dataclass(slots=True)
class Downlink:
    sound: np.ndarray = _array("one sample", F32)  # before the beamformer
    feeds: np.ndarray = _array("loudspeaker sample", F32)


@dataclass(slots=True)
class Prompts:
    feeds: np.ndarray = _array("loudspeaker sample", F32)


@dataclass(slots=True)
class Cues:
    feeds: np.ndarray = _array("loudspeaker sample", F32)


@dataclass(slots=True)
class Output:
    period: np.ndarray = _array("frame playback_channel", F32)
    played: Ring = _ring("loudspeaker", "loop")  # without the downlink
    limiter_gains: np.ndarray = _array("sample", F32, fill=1)
    ear_energy: np.ndarray = _array("ear")  # the sum of all A-weighted Pa² so far, with the limiter's margins
    gain: float = 1.0  # the amplitude that is left of maskers and relays


@dataclass(slots=True)
class Mixer:
    period: np.ndarray = _array("frame playback_channel", F32)  # the output's, and the media
    gains: np.ndarray = _array("media seat", fill=1)  # amplitudes, all told
    played: Ring = _ring("media_row", "loop")  # the echo canceller's further rows


@dataclass(slots=True)
class Uplinks:
    periods: dict[str, np.ndarray] = field(default_factory=dict)  # (frame, 1) of each open one, by its name


# monitor


@dataclass(slots=True)
class Loop:
    state: LoopState = LoopState.SUSPECT
    in_order: bool = False  # a check has confirmed the order of the card's channels since the stream began
    fault: Reason | None = None
    cue_is_safe: bool = True  # it would reach its own seat, and not too loudly
    cap_share: float = 1.0
    boost: float = 1.0  # an amplitude that makes up for a quieter amplifier
    delay_frames: int = 0  # as last found
    delay_samples: float = 0.0  # now, with the clocks' drift
    amplitudes: np.ndarray = _array("loudspeaker", fill=1)  # of faulty paths over the calibration's
    checks: int = 0  # grows with each full one
    resets: int = 0  # grows when what the canceller has learned no longer holds


@dataclass(slots=True)
class MicrophoneHealth:
    fault: Reason | None = None


@dataclass(slots=True)
class Warnings:
    pause: Reason | None = None  # why the service is yielding to the driver


@dataclass(slots=True)
class Lapses:
    cues: np.ndarray = _array("seat", int)  # grows each time the seat is to hear its cue
    downlink_gain: float = 1.0  # an amplitude


@dataclass(slots=True)
class Dose:
    exposure_pa2s: np.ndarray = _array("ear")  # A-weighted, since the engine was built


@dataclass(slots=True)
class Effort:
    needlessly_loud: np.ndarray = _array("seat", bool)


class State:
    def __init__(self, sizes: dict[str, int], inputs: Inputs) -> None:
        self.inputs = inputs
        self.microphones, self.media, self.aec = Microphones(), Media(), Aec()
        self.separation, self.far_end, self.talkers = Separation(), FarEnd(), Talkers()
        self.policy, self.road, self.exposure, self.probe = Policy(), Road(), Exposure(), Probe()
        self.listeners, self.ducking, self.media_presence = Listeners(), Ducking(), MediaPresence()
        self.prompt_lift, self.prompts = PromptLift(), Prompts()
        self.masker_plan, self.relay_plan, self.downlink_plan = MaskerPlan(), RelayPlan(), DownlinkPlan()
        self.masker, self.noise, self.relay, self.downlink = Masker(), Noise(), Relay(), Downlink()
        self.cues, self.output, self.mixer, self.uplinks = Cues(), Output(), Mixer(), Uplinks()
        self.loop, self.microphone_health = Loop(), MicrophoneHealth()
        self.warnings, self.lapses = Warnings(), Lapses()
        self.sounds, self.dose, self.effort = Sounds(), Dose(), Effort()
        for part in vars(self).values():
            for name, kind in ((each.name, each.metadata) for each in fields(part) if each.metadata):
                shape = [sizes[axis] for axis in kind["axes"]]
                setattr(
                    part,
                    name,
                    np.full(shape, kind["fill"], kind["dtype"]) if "fill" in kind else Ring.of(*shape),
                )

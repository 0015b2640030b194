"""The schedule: which stage runs when. Stages know nothing of each other, and meet only in the state."""

import math
import secrets
from collections.abc import Callable, Mapping, Sequence
from itertools import count

import numpy as np

from ..calibration.model import Calibration
from ..hearing.sii import IMPORTANCE, NORMAL_SPEECH_DENSITY
from ..hearing.texture import Texture
from ..jit import on_two_cores
from ..job import Job
from ..layout import ports
from ..layout.model import Layout
from .cabin_model import CabinModel
from .capture.aec import Aec
from .capture.media import Media
from .capture.microphones import Microphones
from .controls import Controls
from .monitor.dose import Dose
from .monitor.effort import Effort
from .monitor.lapses import Lapses
from .monitor.loop import Loop
from .monitor.microphone_health import MicrophoneHealth
from .monitor.warnings.warnings import Warnings
from .plan.downlink import DownlinkPlan
from .plan.ducking import Ducking
from .plan.exposure import Exposure
from .plan.listeners import Listeners
from .plan.masker_plan import MaskerPlan
from .plan.media_presence import MediaPresence
from .plan.policy import Policy
from .plan.probe import Probe
from .plan.prompt_lift import PromptLift
from .plan.relay.relay import RelayPlan
from .plan.road import Road
from .render.cues import Cues
from .render.downlink import Downlink
from .render.maskers.adaptive import AdaptiveMasker as Masker
from .render.maskers.adaptive import SteadyMasker
from .render.maskers.paper import PaperMasker
from .render.mixer import Mixer
from .render.noise import Noise
from .render.output import Output
from .render.prompts import Prompts
from .render.relay import Relay
from .render.sounds import Sounds
from .render.uplink import Uplinks
from .report import Report
from .snapshot import LATELY_S, Snapshot
from .stage import Stage
from .state import Inputs, Shed, State
from .talkers.far_end import FarEnd
from .talkers.separation import Separation
from .talkers.talkers import Talkers

Stages = tuple[type[Stage], ...]

# Each period listens, takes one turn of the slow step if one is due, and plays.
CAPTURE: Stages = Microphones, Media, Aec, Loop, Warnings
LISTEN: Stages = *CAPTURE, Ducking, MediaPresence, DownlinkPlan, FarEnd, Separation, Talkers
TURNS: tuple[Stages, ...] = (  # spread over the step's periods, so that none is much dearer than the rest
    (Microphones, Aec, FarEnd, Talkers, Noise, MediaPresence),
    (MicrophoneHealth, Road, Exposure, Policy, Separation),
    (Listeners, MaskerPlan, Media, Ducking, PromptLift, DownlinkPlan),
    (RelayPlan, Probe, Loop, Lapses, Dose, Effort),
)
PLAY: Stages = Masker, Sounds, Noise, Relay, Prompts, Downlink, Cues, Output, Mixer, Uplinks
# Before that, these follow a job's result, and these a change of the policy.
ADOPT: Stages = Loop, Media, Separation, Listeners, RelayPlan, DownlinkPlan, Aec
OBEY: Stages = Separation, Talkers, FarEnd, Exposure, MaskerPlan, RelayPlan, DownlinkPlan, Lapses, Sounds
# With every switch off only these go on, so that the status is right and a masker can start at once.
AT_REST: Stages = (
    Microphones,
    Aec,
    Loop,
    Warnings,
    Ducking,
    Talkers,
    MicrophoneHealth,
    Road,
    Exposure,
    Policy,
    Listeners,
)
REST_AFTER_S = 3.0  # by when the last sound has left every buffer

MASKERS: dict[str, type[Stage]] = {"adaptive": Masker, "paper": PaperMasker, "steady": SteadyMasker}


class Engine:
    """Not thread-safe: one thread makes all the calls, and only jobs and snapshots may go elsewhere.

    `noise_key` makes a run repeat. Leave it out in a car: whoever knows it can subtract the masker.
    `road_memory`, `occupants` and `voices` are what the properties of those names held in an earlier engine.
    `cue` is a mono sound at the engine's rate with an RMS of 1, to play in place of the two tones.
    `textures` are those of the layout's own sounds. A seat that chooses one that is missing gets the default.
    """

    def __init__(
        self,
        layout: Layout,
        calibration: Calibration,
        noise_key: bytes | None = None,
        road_memory: np.ndarray | None = None,
        *,
        occupants: tuple[bool, ...] = (),
        voices: tuple[float, ...] = (),
        cue: np.ndarray | None = None,
        textures: Mapping[str, Texture] | None = None,
    ) -> None:
        self._model = model = CabinModel(layout, calibration)
        controls, noise_key = Controls.from_layout(layout), noise_key or secrets.token_bytes(32)
        inputs = Inputs(controls, noise_key, road_memory, occupants, cue, textures or {}, voices)
        self._state = state = State(model.sizes, inputs)
        with on_two_cores():
            self._policy, self._loop = Policy(model, state), Loop(model, state)  # the rest start from theirs
            first: dict[type[Stage], Stage] = {Policy: self._policy, Loop: self._loop}
            stages = _build(model, state, first | {Listeners: Listeners(model, state)})
        self._adopt = [stages[kind].adopt for kind in ADOPT if kind in stages]
        self._obey = [stages[kind].obey for kind in OBEY if kind in stages]
        self._working = _periods(stages, model.timing.blocks_per_step)
        resting = _periods({kind: stages[kind] for kind in AT_REST}, model.timing.blocks_per_step)
        self._resting = self._working if Mixer in stages or Uplinks in stages else resting
        self._answer = state.mixer.period if Mixer in stages else state.output.period
        self._uplink_channels = {
            name: list(p.channels) for name, p in ports.uplinks(layout).items() if not p.pcm
        }
        self._tweeters = ports.tweeters(layout).items()
        self._card_shape = layout.audio.period_frames, layout.audio.capture_channels
        self._jobs: list[Job] = []
        self._blocks, self._revision = 0, state.policy.revision
        self._rests_from = self._when_to_rest()

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object] = ()) -> np.ndarray:
        """Answer one period of (frame, capture channel) with one of (frame, playback channel).

        The channels of media from other PCMs follow the card's. If they are left out, those media are silent.
        """
        state, inputs = self._state, self._state.inputs
        self._take(capture)
        for result in results:
            for adopt in self._adopt:
                adopt(result)
        if controls is not inputs.controls:
            inputs.controls = controls
            self._policy.take_controls()
        if state.policy.revision != self._revision:
            self._revision = state.policy.revision
            for obey in self._obey:
                obey()
            self._rests_from = self._when_to_rest()

        if self._blocks == self._rests_from and state.aec.playing.any():  # a long cue
            self._rests_from = self._when_to_rest()
        periods = self._working if self._blocks < self._rests_from else self._resting
        self._blocks, inputs.started = self._blocks + 1, True
        for work in periods[self._blocks % len(periods)]:
            if job := work():
                self._jobs.append(job)

        playback = self._answer.copy()
        for tweeter, woofer in self._tweeters:
            playback[:, tweeter] = playback[:, woofer]
        for name in self._uplink_channels:
            playback[:, self._uplink_channels[name]] = state.uplinks.periods.get(name, 0)
        return playback

    @property
    def uplinks(self) -> dict[str, np.ndarray]:
        """The last (frame, 1) period of each uplink that is open: "call" and "assistant"."""
        return self._state.uplinks.periods

    def take_jobs(self) -> list[Job]:
        """Slow work. Run each on any thread, and pass what it returns in a later call's `results`."""
        jobs, self._jobs = self._jobs, []
        return jobs

    def stream_restarted(self) -> None:
        """Call after a dropout, which may change the delay and the channel order. A new engine starts so."""
        self._loop.restart()

    def snapshot(self) -> Snapshot:
        return Snapshot.of(self._model, self._state)

    def report(self) -> Report:
        return self.snapshot().report()

    @property
    def shed(self) -> Shed:
        """Raise it when the computer cannot keep up."""
        return self._state.inputs.shed

    @shed.setter
    def shed(self, level: Shed) -> None:
        self._state.inputs.shed = level

    @property
    def road_memory(self) -> np.ndarray:
        """What has been learned of this car's noise. It holds nothing about speech."""
        return self._state.road.memory.copy()

    @property
    def occupants(self) -> tuple[bool, ...]:
        """By seat: somebody has spoken there, whatever its switch or sensor says."""
        return tuple(self._state.policy.found_by_voice.tolist())

    @property
    def voices(self) -> tuple[float, ...]:
        """By seat: the power of a voice that was masked lately, over a normal one's, or else 0."""
        state, seats = self._state, self._model.seats
        masked = (state.talkers.silent_s < LATELY_S) & state.policy.aim_sii.any(1)
        powers = np.exp(np.log(state.masker_plan.voices / NORMAL_SPEECH_DENSITY) @ IMPORTANCE)
        return tuple((masked * powers)[:seats].tolist())

    def _when_to_rest(self) -> float:
        policy = self._state.policy
        if policy.masking or any(policy.audience.private) or policy.relay_volumes.any():
            return math.inf
        return self._blocks + self._model.timing.blocks(REST_AFTER_S)

    def _take(self, capture: np.ndarray) -> None:
        period = self._state.inputs.period
        if capture.shape == period.shape:
            period[:] = capture
        elif capture.shape == self._card_shape:
            period[:, : capture.shape[1]], period[:, capture.shape[1] :] = capture, 0
        else:
            raise ValueError(f"a period must have the shape {period.shape}, not {capture.shape}")


def _periods(stages: dict[type[Stage], Stage], blocks_per_step: int) -> list[list[Callable[[], Job | None]]]:
    """All the calls of each period in a step."""
    turns = dict(zip(count(0, blocks_per_step // len(TURNS)), TURNS))
    listen, play = ([stages[kind].process for kind in kinds if kind in stages] for kinds in (LISTEN, PLAY))
    return [
        [*listen, *(stages[kind].step for kind in turns.get(block, ()) if kind in stages), *play]
        for block in range(blocks_per_step)
    ]


def _build(model: CabinModel, state: State, built: dict[type[Stage], Stage]) -> dict[type[Stage], Stage]:
    """A layout has only the stages that it needs. The others' parts of the state stay as they began."""
    layout = model.layout
    needed: dict[type[Stage], object] = {Uplinks: ports.uplinks(layout), MediaPresence: layout.media}
    needed |= dict.fromkeys((Media, Mixer), ports.inputs(layout))
    needed |= dict.fromkeys((PromptLift, Prompts), any(each.role == "navigation" for each in layout.media))
    needed |= dict.fromkeys((FarEnd, DownlinkPlan, Downlink), layout.call)
    for kind in (*LISTEN, *(kind for turn in TURNS for kind in turn), *PLAY):
        if kind not in built and needed.get(kind, True):
            built[kind] = (MASKERS[layout.privacy.masker] if kind is Masker else kind)(model, state)
    return built

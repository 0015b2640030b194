"""One period's way through the chain."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np

from ..calibration.model import Calibration
from ..layout import ports
from ..layout.model import Layout
from ..separation.frames import HOP
from . import policy
from .alerts import AlertDetector
from .audience import audience
from .cabin import Cabin
from .controls import Controls, SeatControls
from .listening import Listening
from .loop import Checked, Loop
from .media.delay_search import Found
from .media.lines import Lines
from .media.media import Media
from .media.route import Route
from .microphones import Microphones
from .output import Output
from .planning import Planning
from .relay.steering import Steering
from .reporting import LATELY_S, Reporter
from .road import Road
from .status import Report, seat_statuses
from .timing import Timing

OPEN_CABIN_DRIFT = 5.0
WATCH_STEPS = 4


class Shed(IntEnum):
    """What the engine leaves out, each on top of the last. Masking and the limiter are never shed."""

    NOTHING = 0
    RELAY = 1
    SEPARATOR = 2


class Engine:
    """Not thread-safe: one thread makes all the calls, and only the jobs may run elsewhere.

    `noise_key` makes a run repeat. Leave it out in a car: whoever knows it can subtract the masker.
    `road_memory` is what the property of that name held at the end of an earlier ride.
    """

    def __init__(
        self,
        layout: Layout,
        calibration: Calibration,
        noise_key: bytes | None = None,
        road_memory: np.ndarray | None = None,
    ) -> None:
        self._layout, self._timing = layout, Timing.of(layout.audio)
        self._cabin = Cabin(layout, calibration)
        frames = layout.audio.period_frames
        self._shapes = (frames, ports.input_width(layout)), (frames, layout.audio.capture_channels)
        self._hop_blocks = -(-HOP // self._timing.block)
        self.shed = Shed.NOTHING  # raise it when the computer cannot keep up
        unassembled = dict(vars(self))
        self._assemble(calibration, b"rehearsal", None)
        self._rehearse()
        self.__dict__ = unassembled  # frees the rehearsal's stages, so that two sets are never held at once
        self._assemble(calibration, noise_key or secrets.token_bytes(32), road_memory)

    def _assemble(self, calibration: Calibration, noise_key: bytes, road_memory: np.ndarray | None) -> None:
        layout, cabin, timing = self._layout, self._cabin, self._timing
        self._microphones = Microphones(layout, cabin.full_scale_pa)
        self._media = media = Media(layout, calibration, cabin, timing) if ports.inputs(layout) else None
        self._loop = Loop(layout, calibration, cabin.full_scale_pa, media.echoes if media else None)
        self._alerts = AlertDetector(timing.rate_hz, timing.block, len(layout.microphones))
        self._listening = Listening(layout, cabin, timing)
        self._road = Road(cabin, timing, road_memory)
        self._planning = Planning(layout, cabin, self._listening, self._road, timing, noise_key, media)
        self._lines = Lines(layout, cabin, self._loop, self._listening, self._planning, timing)
        self._output = Output(layout, cabin, timing)
        stages = self._microphones, self._loop, self._listening, self._planning, self._output
        self._reporter = Reporter(cabin, *stages, media, self._lines)
        self._controls = Controls.from_layout(layout)
        self._audience = audience(layout, self._controls)
        self._audience_basis: object = None
        self._yielding: str | None = None
        self._jobs: list[Callable[[], object]] = []
        self._blocks = 0

    def process(self, capture: np.ndarray, controls: Controls, results: Sequence[object] = ()) -> np.ndarray:
        """Answer one period of (frame, capture channel) with one of (frame, playback channel).

        The channels of media from other PCMs follow the card's. If they are left out, those media are silent.
        """
        loop, planning, media, lines = self._loop, self._planning, self._media, self._lines
        if capture.shape not in self._shapes:
            raise ValueError(f"a period must have the shape {self._shapes[0]}, not {capture.shape}")
        for result in results:
            self._adopt(result)
        if controls is not self._controls:
            self._obey(controls)

        capture = np.array(capture, np.float32, order="C")
        heard = self._microphones.process(capture)
        cleaned = loop.cancel(heard, media.take(capture, heard, loop, self._audience.call) if media else None)
        residual = media.residual(loop, self._listening.seats.silent_s) if media else loop.echo.residual
        self._yielding = policy.reason_to_yield(controls.vehicle, self._alerts.process(cleaned))
        if (self._blocks - 1) % self._hop_blocks == 0:  # so its frames fall between the slow turns
            self._choose_separation()
        speech = self._listening.separate(cleaned, results)
        self._listening.process(cleaned, residual, eager=planning.masking)
        self._take_a_slow_turn(controls)

        playback = self._play(speech)
        if lines.open or lines.periods:
            lines.send(speech, residual, playback)
        return playback

    def _choose_separation(self) -> None:
        listening, planning = self._listening, self._planning
        audio = bool(self._lines.open) or (planning.relay.needed and self.shed < Shed.RELAY)
        # A lone voice is what its microphones hear, less the noise, so it needs no separating to be masked.
        tangled = listening.seats.talking_at_once and self.shed < Shed.SEPARATOR
        listening.wants_audio = audio
        listening.wants_masks = audio or (
            planning.masking and (tangled or self._layout.privacy.masker == "paper")
        )

    def _play(self, speech: np.ndarray) -> np.ndarray:
        loop, planning, output, media = self._loop, self._planning, self._output, self._media
        paused, muted = not loop.may_play or self._yielding is not None, self._controls.muted
        far_end, far_feeds, far_need = self._lines.far_end, None, None
        if media and far_end:
            unmasked = paused or muted or media.priorities.obstacle(planning.far_aim_sii) is not None
            far_feeds, far_need = self._lines.play(
                media.far_end, unmasked or media.priorities.ducks(self._audience.call)
            )
        feeds = planning.process(speech, relay=not loop.checking, far_need=far_need)
        if loop.trim.boost != 1:
            feeds *= loop.trim.boost
        room_pa2 = media.presence.room_pa2 if media else None
        playback = output.process(
            feeds, paused=paused, muted=muted, cap_share=loop.cap_share, room_pa2=room_pa2, far_end=far_feeds
        )
        planning.renderer.count_as_played(output.gain)
        loop.play(feeds)
        if media:
            media.play(playback, far_end.played * output.far_end_gains if far_end else None)
        return playback

    @property
    def uplinks(self) -> dict[str, np.ndarray]:
        """The last (frame, 1) period of each uplink that is open: "call" and "assistant"."""
        return self._lines.periods

    def take_jobs(self) -> list[Callable[[], object]]:
        """Slow work. Run each on any thread, and pass what it returns in a later call's `results`."""
        jobs, self._jobs = self._jobs, []
        return jobs + self._listening.separator.take_jobs()

    def stream_restarted(self) -> None:
        """Call when a live stream starts or drops out: its delay and channel order may have changed."""
        self._loop.restarted()

    @property
    def road_memory(self) -> np.ndarray:
        """What has been learned of this car's noise. It holds nothing about speech."""
        return self._road.memory.copy()

    def report(self) -> Report:
        return self._reporter.report(self._yielding, busy=self.shed > Shed.NOTHING)

    def _adopt(self, result: object) -> None:
        if isinstance(result, Checked):
            self._loop.take(result)
        elif isinstance(result, Steering):
            self._planning.relay.take(result)
        elif isinstance(result, Route):
            self._lines.adopt(result)
        elif isinstance(result, Found) and self._media:
            self._media.adopt(result, self._loop)

    def _obey(self, controls: Controls) -> None:
        earlier, self._controls = self._controls, controls
        if self._blocks:
            before, after = (audience(self._layout, each).occupied for each in (earlier, controls))
            for seat, (old, new) in enumerate(zip(earlier.seats, controls.seats, strict=True)):
                if before[seat] and not after[seat]:
                    self._listening.occupant_left(seat)
                if new.cues > old.cues and not self._loop.mismatch:
                    self._output.cues.start(seat, self._planning.cover)
        self._follow_audience()

    def _follow_audience(self) -> None:
        found = self._listening.seats.found.tolist()
        if (basis := (self._controls, found)) != self._audience_basis:
            self._audience_basis, self._audience = basis, audience(self._layout, self._controls, found)
            self._lines.obey(self._audience)
        self._planning.obey(self._audience)

    def _take_a_slow_turn(self, controls: Controls) -> None:
        """A step's work is spread over its blocks, so that no period is much dearer than the rest."""
        self._blocks += 1
        step, block = divmod(self._blocks, self._timing.blocks_per_step)
        turn, waiting = divmod(block, self._timing.blocks_per_step // 4)
        listening, planning, loop = self._listening, self._planning, self._loop
        if waiting:
            return
        if turn == 0:
            listening.seats.trust_voices = not loop.wary
            listening.step()
            planning.measure_cover()
        elif turn == 1:
            self._microphones.step(listening.heard)
            self._road.step(listening.noise.density, controls.vehicle)
            planning.judge()
            self._follow_audience()
        elif turn == 2:
            planning.masker.step()
            if self._media:
                self._jobs += [*self._media.step(loop, planning.now), *self._lines.step()]
        elif turn == 3:
            allowed = self.shed < Shed.RELAY and self._cabin.level_known
            self._jobs += filter(
                None, (planning.plan_relay(allowed, checking=loop.checking, wary=loop.wary), loop.step())
            )
            loop.echo.drift_boost = OPEN_CABIN_DRIFT if any(controls.vehicle.openings.values()) else 1.0
            if step % WATCH_STEPS == 1 and planning.relay.needed and (removed_db := loop.echo.removed_db):
                planning.relay.plan.measure_echo(removed_db, WATCH_STEPS * self._timing.step_s)
            if step % WATCH_STEPS == 0 and any(self._audience.private):
                self._tell_of_lapses(controls)

    def _tell_of_lapses(self, controls: Controls) -> None:
        report = self.report()
        statuses = seat_statuses(self._layout, controls, report).values()
        self._lines.watch(statuses, WATCH_STEPS * self._timing.step_s)
        lapsed = np.array([s.occupied and s.privacy in ("partial", "exposed") for s in statuses])
        if controls.muted or self._loop.mismatch or not self._cabin.level_known:
            lapsed[:] = False  # no sound may be played, or none that can be trusted
        if self._media and self._media.learning:
            lapsed[:] = False  # nobody has been talking, and it is over within a second
        if self._yielding:
            lapsed &= self._output.cues.stay_at_seat & np.array([not s.driver for s in self._layout.seats])
        cues, speaking = self._output.cues, self._listening.seats.speaking
        if self._lines.far_end and self._lines.far_end.voice.speaking:
            speaking = speaking | self._audience.call
        for seat in cues.watch(lapsed, speaking, WATCH_STEPS * self._timing.step_s):
            if speaking[seat] or report.obstacles[seat]:  # a miss in speech that is over waits for more
                cues.start(int(seat), self._planning.cover)

    def _rehearse(self) -> None:
        """Go through a quiet moment and a masked one, so that no kernel is compiled in the audio path."""
        layout, rng = self._layout, np.random.default_rng(0)
        first, *others = (SeatControls(name, zone=name, private=True) for name in layout.seat_names)
        controls = Controls(
            (replace(first, call=bool(layout.call), assistant=bool(layout.assistant)), *others)
        )
        shape, seats = self._shapes[0], self._listening.seats
        for block in range(self._timing.blocks(0.3)):
            talking = block > self._timing.blocks(0.15)
            seats.speaking[0], seats.silent_s[0] = talking, 0 if talking else LATELY_S
            self.process(rng.normal(0, 3e-3 if talking else 1e-4, shape), controls)
            if layout.call and not talking:
                while self._jobs:
                    self._adopt(self._jobs.pop()())
        self._planning.relay.rehearse()

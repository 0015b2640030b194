"""Music and prompts on their way through one period. It exists only if the layout has media."""

from collections.abc import Callable

import numpy as np

from ...calibration.model import Calibration
from ...layout.model import Layout
from ..cabin import Cabin
from ..loop import Loop
from ..maskers.situation import Situation
from ..spectra import Spectra
from ..status import MediaReport
from ..timing import Timing
from .delay_search import Found
from .echoes import Echoes
from .hops import in_hops
from .inputs import Inputs
from .lift import Lift
from .mixer import Mixer
from .presence import Presence
from .priorities import Priorities
from .references import References

VERIFY_STEPS = 4
LEAST_PRIOR = 0.03  # of a reference's first gain, so that a volume that comes back is learned again
# A new path is learned one note at a time, for longer than the canceller thinks.
NEW_UNKNOWN, NEW_S = 0.5, 2.5
BASS_HZ, BASS = (250, 750), 8.0  # a cabin may lift the low notes this far over the rest
DEAF = 1e6
PAUSE_S = 5.0  # after which a conversation is over


class Media:
    def __init__(self, layout: Layout, calibration: Calibration, cabin: Cabin, timing: Timing) -> None:
        self._layout = layout
        self.inputs, self._mixer = Inputs(layout, timing), Mixer(layout, timing)
        self.priorities = Priorities(layout, cabin)
        self.echoes = Echoes(layout, calibration, cabin.full_scale_pa, self._mixer, timing)
        self.presence = Presence(layout, calibration, cabin, self._mixer, timing)
        self._references = References(layout, timing)
        count = 2 * len(layout.media)
        self._sounds = np.zeros((count + bool(layout.call), timing.block), np.float32)
        self._signals, self._far_end = np.split(self._sounds, [count])
        self._spectra = Spectra(len(self._sounds), timing)
        self._densities, self._far_density = np.split(self._spectra.density, [count])
        self._no_residual = np.zeros((0, timing.block + 1), np.float32)
        self._hop_blocks = in_hops(timing).block // timing.block
        self._is_reference = np.repeat([media.kind == "reference" for media in layout.media], 2)[:, None]
        self._from_card = np.array([not media.pcm for media in layout.media], bool)
        self._first_gains: dict[int, np.ndarray] = {}
        self._bass = np.interp(np.linspace(0, timing.rate_hz / 2, timing.block + 1), BASS_HZ, (BASS, 1))
        self._lifts = {
            index: Lift(
                np.isin(layout.seat_names, media.seats).repeat(2), self.presence.to_ear[2 * index], timing
            )
            for index, media in enumerate(layout.media)
            if (media.role, media.kind) == ("navigation", "mixed")
        }
        self._lifted = np.ones((len(layout.media), 1))
        self._blocks = self._steps = 0
        self.learning = False  # no new talker can be noticed, because a reference is not cancelled yet

    @property
    def far_end(self) -> tuple[np.ndarray, np.ndarray | None]:
        """This block's (1, sample) sound from the phone and, once a hop, its (1, band) density."""
        return self._far_end, None if self._blocks % self._hop_blocks else self._far_density

    def take(
        self, capture: np.ndarray, heard: np.ndarray, loop: Loop, in_call: tuple[bool, ...]
    ) -> np.ndarray:
        """Returns the media's (row, sample) block for the echo canceller."""
        inputs, signals, rows = self.inputs, self._signals, self.echoes.due(loop.delay_samples)
        inputs.take(capture, self._sounds)
        if self._references.indexes:
            self._references.align(signals, heard)
            rows = rows.copy()
            np.copyto(rows[: len(signals)], signals, where=self._is_reference)
        self._spectra.take(self._sounds)
        self._blocks += 1
        if not self._blocks % self._hop_blocks:
            self.priorities.update(inputs.silent_s.tolist(), in_call)
            np.multiply(self.priorities.media_gains, self._lifted, out=self._mixer.goals)
            if loop.rotated:  # the channel may be a microphone's now, and would howl
                self._mixer.goals[self._from_card] = 0
            self._spectra.analyse(self._no_residual)
            self.presence.process(self._densities)
        return rows

    def residual(self, loop: Loop, silent_s: np.ndarray) -> np.ndarray:
        """The canceller's leftover, as large as it may be. A conversation is never left unmasked for it."""
        self.echoes.allow_for(loop.echo)
        self.learning = self._references.learning(self.inputs.silent_s) and bool(silent_s.min() > PAUSE_S)
        return self.echoes.residual + DEAF if self.learning else self.echoes.residual

    def play(self, playback: np.ndarray, far_end: np.ndarray | None) -> None:
        self._mixer.add_to(playback, self.inputs.period)
        self.echoes.play(self._signals, far_end)

    def adopt(self, found: Found, loop: Loop) -> None:
        if self._references.adopt(found):
            self._first_gains[found.index] = found.gains[:, None] * self._bass
            loop.echo.learn_afresh(self._rows(found.index), self._first_gains[found.index])

    def step(self, loop: Loop, now: Situation) -> list[Callable[[], object]]:
        self._steps += 1
        for index, lift in self._lifts.items():
            density = self.presence.signal_densities[2 * index] if self.priorities.playing[index] else None
            self._lifted[index] = lift.step(density, now)
        if self._steps % VERIFY_STEPS == 0 and any(self.priorities.playing):
            first = self.echoes.first
            learned, doubt = loop.echo.path_powers(slice(first, first + len(self._signals)))
            self.presence.verify(learned, doubt, trusted=not (loop.wary or loop.fault))
            for index, gains in self._first_gains.items():
                new = float(np.exp(-self._references.aligned_s[index] / NEW_S))
                power = np.maximum(learned[2 * index].mean(0), max(new, LEAST_PRIOR) * gains)
                loop.echo.expect(self._rows(index), power, NEW_UNKNOWN * new)
        return self._references.step(self.inputs.silent_s)

    def obstacle(self, aim_sii: np.ndarray) -> str | None:
        """Why a voice with these aims, by ear, is not hidden now."""
        if self.learning and aim_sii.any():
            return "the head unit's sound has only just begun, and cannot be told from speech yet"
        return self.priorities.obstacle(aim_sii)

    def reports(self) -> dict[str, MediaReport]:
        reports, references = {}, self._references
        for index, media in enumerate(self._layout.media):
            playing, gains = self.priorities.playing[index], self.priorities.media_gains[index]
            problem = None
            if index in references.late:
                problem = "it arrives later than its sound, so it cannot be cancelled from the microphones"
            elif playing and media.kind == "reference" and index not in references.delays:
                problem = "its sound has not been found at the microphones"
            ducked = [n for n, gain in zip(self._layout.seat_names, gains, strict=True) if gain < 1]
            reports[media.name] = MediaReport(playing, tuple(n for n in media.seats if n in ducked), problem)
        return reports

    def _rows(self, index: int) -> slice:
        return slice(self.echoes.first + 2 * index, self.echoes.first + 2 * index + 2)

"""Turns the switches into what the other stages need: who is masked at which ear, and who may be relayed."""

from itertools import compress

import numpy as np

from ...layout.model import SII_LIMITS, Level
from .. import margins
from ..audience import Audience, audience
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import State

PROOF_OF_OCCUPANT_S, PROOF_MEMORY_S = 0.25, 3.0  # of speech


class Policy(Stage):
    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._model, self._state = state.policy, model, state
        self._voiced_s, self._decay = np.zeros(model.seats), np.exp(-model.timing.step_s / PROOF_MEMORY_S)
        self.out.found_by_voice[:] = state.inputs.occupants or False
        self._sensed: tuple[bool, ...] = ()
        self._cues: list[int] = []
        self._published: object = None
        self.take_controls()

    def take_controls(self) -> None:
        """The first controls are how things stand. Only later ones tell of a seat left, or ask for a cue."""
        out, controls = self.out, self._state.inputs.controls
        sensed, cues = audience(self._model.layout, controls).occupied, [seat.cues for seat in controls.seats]
        if self._state.inputs.started:
            left = np.greater(self._sensed, sensed)
            out.found_by_voice[left], self._voiced_s[left] = False, 0
            out.departures += left
            out.cues += np.greater(cues, self._cues)
        self._sensed, self._cues = sensed, cues
        self._publish()

    def step(self) -> None:
        """A voice always counts. If it was only an echo, the cost is a masker at an empty seat."""
        out, talkers = self.out, self._state.talkers
        self._voiced_s = self._decay * self._voiced_s + talkers.voiced_s
        out.found_by_voice |= self._voiced_s > PROOF_OF_OCCUPANT_S
        if self._heard != self._voices():
            self._publish()

    def _voices(self) -> tuple[list[bool], bytes, bytes]:
        talkers = self._state.talkers
        return self.out.found_by_voice.tolist(), talkers.shouting.tobytes(), talkers.mistakable.tobytes()

    def _publish(self) -> None:
        out, model, talkers = self.out, self._model, self._state.talkers
        self._heard = found, *voices = self._voices()
        heard_by = audience(model.layout, self._state.inputs.controls, found)
        if (news := (heard_by, voices, out.departures.tolist(), out.cues.tolist())) == self._published:
            return
        self._published, out.audience, out.revision = news, heard_by, out.revision + 1
        aims = np.array([_aims(levels) for levels in heard_by.masked])
        for seat, rival in np.argwhere(talkers.mistakable).tolist():
            stricter = (aims[rival] > 0) & ((aims[seat] == 0) | (aims[rival] < aims[seat]))
            aims[seat, stricter] = aims[rival, stricter]
        out.aim_sii[: model.seats] = aims * ~talkers.shouting[:, None]
        # A caller's shout is no reason to let the far end through.
        out.aim_sii[model.seats :] = margins.FAR_END_AIM_SHARE * _aims(heard_by.far_end_masked)
        out.masking = bool(out.aim_sii.any())
        out.relay_volumes[:] = relay_volumes(heard_by, model.speaker_of_ear, model.twins)


def _aims(levels: tuple[Level | None, ...]) -> np.ndarray:
    return np.repeat([margins.AIM_SHARE * SII_LIMITS[level] if level else 0.0 for level in levels], 2)


def relay_volumes(heard_by: Audience, speaker_of_ear: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """No relay goes to a loudspeaker that serves the talker or an outsider too."""
    speakers = [set(pair) for pair in speaker_of_ear.reshape(-1, 2).tolist()]
    volumes = np.zeros((len(speakers), len(speakers)))
    for talker, listener in np.argwhere(heard_by.relayed).tolist():
        forbidden = speakers[talker].union(*compress(speakers, heard_by.outside[talker]))
        # Seats that share a microphone are relayed together, so each of them must be a partner.
        sharers = np.flatnonzero(twins[talker] & np.array(heard_by.occupied)).tolist()
        if all(heard_by.relayed[seat][listener] for seat in sharers) and not speakers[listener] & forbidden:
            volumes[talker, listener] = 10 ** (heard_by.relay_db[listener] / 10)
    return volumes

"""What the checks of the loop say about each loudspeaker's level."""

import numpy as np

from ...layout.model import Layout
from ..reasons import Reason
from .loop_check import SURE_ECHO, Findings

# Powers over the calibration's. People and luggage take up to 3 dB from all paths and more from one, and a
# seat that is slid towards its microphone adds as much, but then the waveforms no longer match.
ONE_QUIETER, ALL_QUIETER = 10**-0.7, 10**-0.5
ONE_LOUDER, ALL_LOUDER, ALL_LOUDER_UNMOVED = 10**0.6, 10**0.4, 10**0.3
UNMOVED_MATCH = 0.8
ONE_TOO_LOUD, ALL_TOO_LOUD = 10**1.3, 10**1.0  # more than the lowered caps make up for
SURE = 2.5  # standard errors


class Levels:
    """A verdict stands until a check is sure of another."""

    def __init__(self, layout: Layout) -> None:
        self._channels = np.array([loudspeaker.channel for loudspeaker in layout.loudspeakers])
        self._quiet = np.zeros(len(self._channels), bool)
        self.amplitudes = np.ones(len(self._channels))  # of the paths over the calibration's, where faulty
        self.louder = self.too_loud = self._amplifier_down = False
        self.fault: Reason | None = None

    def take(self, findings: Findings) -> None:
        speakers, gains = findings.speakers, findings.gains.clip(0)
        if not len(speakers):
            return
        least, most = gains - SURE * findings.errors, gains + SURE * findings.errors
        all_louder = ALL_LOUDER_UNMOVED if findings.match > UNMOVED_MATCH else ALL_LOUDER
        limits = np.repeat([(ONE_LOUDER, ONE_TOO_LOUD), (all_louder, ALL_TOO_LOUD)], [len(speakers), 1], 0)
        # A louder echo cannot be missed. Under a faint feed, chance alone gives gains of a hundred.
        heard = (gains > SURE_ECHO * findings.errors) & (findings.delay_samples is not None)
        louder, too_loud = heard & (least > limits.T)
        if louder.any() or most[-1] < all_louder:
            self.louder, self.too_loud = bool(louder.any()), bool(too_loud.any())
        elif self.louder:
            return

        if self._amplifier_down and least[-1] > ALL_QUIETER:
            self._quiet[:] = self._amplifier_down = False  # also those that play too softly to tell
        self._amplifier_down |= bool(most[-1] < ALL_QUIETER)
        quiet = self._quiet[speakers] & (least[:-1] < ONE_QUIETER)
        quiet |= (most[:-1] < ONE_QUIETER) | (most[-1] < ALL_QUIETER)
        self._quiet[speakers] = quiet

        self.amplitudes[~self._quiet] = np.sqrt(gains[-1]) if louder[-1] and not self.too_loud else 1
        told = np.isfinite(findings.errors[:-1])  # the others were too faint, and follow only the amplifier
        known = quiet & (told | self._amplifier_down)
        self.amplitudes[speakers[known]] = np.sqrt(np.where(told, gains[:-1], gains[-1])[known].clip(0.01, 1))
        self.fault = None
        if self.louder:
            gain_db = 10 * np.log10(gains[louder][-1])
            self.fault = Reason("loudspeakers_louder", {"gain_db": round(gain_db)})
        elif quiet.all():
            self.fault = Reason("loudspeakers_quiet")
        elif quiet.any():
            channel = self._channels[speakers[quiet][most[:-1][quiet].argmin()]]
            self.fault = Reason("loudspeaker_quiet", {"channel": int(channel)})

"""What stays the same through a ride: the calibration in pascals, joined with the layout's geometry."""

import numpy as np

from ..calibration.model import NOMINAL_FULL_SCALE_DB_SPL, Calibration
from ..dsp.resampling import inner_paths, trimmed
from ..hearing import propagation
from ..hearing.bands import BANDS, band_gains, smearing
from ..hearing.coverage import DEAD, HEADREST_M, Coverage
from ..hearing.levels import pascals
from ..hearing.sii import IMPORTANCE
from ..layout import ports
from ..layout.model import Layout
from ..separation.frames import BARK_EDGES_HZ
from . import margins
from .timing import CHECK_S, LONGEST_JUMP_S, Timing

NEAR_M = 0.6
OWN_ROW_M, NEXT_ROW_M = 0.3, 1.2  # from a mouth, along its gaze
FAR_M = 0.6  # beyond this, a receiver is in the reverberant field of a loudspeaker
LARGEST_CORRECTION_DB = 10.0
ECHO_TAIL_DB = -35.0
TWIN_CROSSTALK = 0.63
EQUALISER_TAPS, BEAMFORMER_TAPS = 64, 160
CUE_BANDS = [8, 7]  # of its two notes


class CabinModel:
    """Axes are as in the state. Paths are impulse responses in pascals, and gains are powers by band."""

    def __init__(self, layout: Layout, calibration: Calibration) -> None:
        self.layout, self.calibration, self.timing = layout, calibration, Timing.of(layout.audio)
        self.seats = len(layout.seats)
        self.full_scale_pa = pascals(calibration.full_scale_db_spl or NOMINAL_FULL_SCALE_DB_SPL)
        self.level_known = calibration.full_scale_db_spl is not None
        self._model_loudspeakers()
        self._model_caps()
        self._model_mouths()
        self._model_media()

    def _model_loudspeakers(self) -> None:
        calibration, decimation = self.calibration, self.layout.audio.decimation
        self._card_ear_paths = calibration.ear_paths.reshape(len(calibration.ear_paths), 2 * self.seats, -1)
        self.ear_paths = self.full_scale_pa * inner_paths(self._card_ear_paths, decimation, captured=False)
        # A delay that is no whole number of the engine's samples shifts the paths instead.
        by_lateness = self.full_scale_pa * np.array([
            inner_paths(calibration.microphone_paths, decimation, captured=True, late_frames=late)
            for late in range(decimation)
        ])  # fmt: skip
        self.microphone_paths, self.echo_paths = by_lateness[0].copy(), trimmed(by_lateness, ECHO_TAIL_DB)
        self.speaker_to_ear = band_gains(self.ear_paths, self.timing.rate_hz)
        self.reach = np.exp(np.log(self.speaker_to_ear + 1e-30) @ IMPORTANCE)  # loudspeaker, ear
        self.speaker_of_ear = serving_speakers(self.layout, self.reach)
        self.coverage = Coverage(self.layout, self.ear_paths, self.timing.rate_hz, self.speaker_of_ear)
        self.ordinary_covers = [
            self.coverage.ordinary(seat, margins.SEAT_TRAVEL_M) for seat in range(self.seats)
        ]
        self.cue_gains = self.speaker_to_ear[..., CUE_BANDS].mean(-1) + 1e-12
        at_seats, own = self.cue_gains.reshape(-1, self.seats, 2).max(-1), self.speaker_of_ear.reshape(-1, 2)
        self.cue_isolation = (
            at_seats[own, np.arange(self.seats)[:, None]] / np.median(at_seats[own], -1)
        ).max(1)

    def _model_caps(self) -> None:
        """A-weighted, for each ear. An empty seat keeps its cap, since it may not be empty."""
        layout, limits = self.layout, self.layout.limits
        driver_dba = min(limits.driver_dba, limits.passenger_dba)
        caps_dba = [driver_dba if seat.driver else limits.passenger_dba for seat in layout.seats]
        self.caps_pa2 = np.repeat([pascals(cap_dba) ** 2 for cap_dba in caps_dba], 2)
        margin_db = np.where(np.repeat(self.calibration.ears_measured, 2), *margins.EAR_PATH_DB)
        self.path_margins = 10 ** (margin_db / 10)
        # (loudspeaker, ear): the most that a head in any ordinary posture may get, over the calibration
        self.safety_factors = np.hstack([cover.loudest for cover in self.ordinary_covers]) * self.path_margins

    def _model_mouths(self) -> None:
        layout, seats = self.layout, np.arange(self.seats)
        speakers, mouths = propagation.loudspeakers(layout), propagation.mouths(layout)
        receivers, own = propagation.receivers(layout), propagation.own_microphones(layout)
        paths = np.concatenate([self.calibration.microphone_paths, self._card_ear_paths], 1)
        measured = np.array([band_gains(each, layout.audio.rate) for each in paths])
        nearness = np.exp(-propagation.distances_m(mouths, speakers) / NEAR_M)
        corrections = _corrections(measured, speakers, receivers, nearness)
        gains = propagation.modelled_gains(mouths, receivers) * corrections
        log_gains = (np.log(corrections[:, : len(layout.microphones)]) @ IMPORTANCE).mean(0)
        self.sensitivities = np.exp(log_gains - np.median(log_gains))  # of each microphone, over the others'
        self.mouth_to_microphone, to_ear = (
            each.copy() for each in np.split(gains, [len(layout.microphones)], 1)
        )
        margin_db = np.where(np.repeat(self.calibration.ears_measured, 2), *margins.VOICE_DB)
        offsets_m = propagation.ears(layout).positions_m - mouths.positions_m[:, None]
        ahead_m = np.einsum("tex,tx->te", offsets_m, mouths.directions)
        margin_db = margin_db + margins.REFLECTED_VOICE_DB * ((ahead_m < -OWN_ROW_M) | (ahead_m > NEXT_ROW_M))
        self.mouth_to_ear = to_ear * 10 ** (margin_db[..., None] / 10)

        self.own_microphones, self.seat_means = own, own / own.sum(1, keepdims=True)
        at_seats = self.seat_means @ self.mouth_to_microphone
        self.own_gain = at_seats[seats, seats]  # of a voice at its own microphones
        self.log_crosstalk = np.log(at_seats / self.own_gain[:, None])
        alike = (own[:, None] == own).all(-1) | (self.log_crosstalk.mean(-1) > np.log(TWIN_CROSSTALK))
        self.twins = alike & (seats[:, None] != seats)  # level cannot tell these pairs of seats apart

    def _model_media(self) -> None:
        """A loudspeaker's gain follows that of its first seat, or the driver's if it serves that too."""
        layout, speakers = self.layout, self.layout.loudspeakers
        drivers = [seat.name for seat in layout.seats if seat.driver]
        followed = [max(speaker.seats, key=drivers.__contains__) for speaker in speakers]
        self.seat_of_speaker = np.array([layout.seat_names.index(name) for name in followed])
        self.speakers_at_seat = self.seat_of_speaker == np.arange(self.seats)[:, None]
        self.from_card = np.array([not media.pcm for media in layout.media], bool)
        routes = np.zeros((len(layout.media), 2, len(speakers)), np.float32)
        for index, media in enumerate(layout.media):
            pans = ports.pans(layout, media) if media.kind == "mixed" else {}
            for column, speaker in enumerate(speakers):
                if speaker.channel in pans:
                    routes[index, :, column] = np.multiply(
                        (1, pans[speaker.channel]), 10 ** (media.gain_db / 20)
                    )
        self.media_routes = routes.reshape(-1, len(speakers))  # signal, loudspeaker: amplitudes
        paths = self.full_scale_pa * np.tensordot(self.media_routes, self._card_ear_paths, 1)
        self.media_to_ear = band_gains(paths, layout.audio.rate)
        least = np.concatenate([cover.loudspeakers.to_ear for cover in self.ordinary_covers], 1).mean(-1)
        upright, powers = self.speaker_to_ear.mean(-1), self.media_routes**2 + 1e-9
        # (signal, ear, 1): the least and the most in any posture, over `media_to_ear`
        self.media_range = [
            ((powers @ gains) / (powers @ upright + 1e-30))[..., None]
            for gains in (least / self.path_margins, upright * self.safety_factors)
        ]
        self.is_reference = np.array([media.kind == "reference" for media in layout.media], bool)

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each axis of the state."""
        layout, audio, timing = self.layout, self.layout.audio, self.timing
        media, inputs, phone = len(layout.media), len(ports.inputs(layout)), bool(layout.call)
        loop_s = CHECK_S + self.calibration.loop_delay_frames / audio.rate + LONGEST_JUMP_S
        return {
            "one": 1, "band": BANDS, "bark": len(BARK_EDGES_HZ) - 1,
            "seat": self.seats, "ear": 2 * self.seats, "talker": self.seats + phone,
            "microphone": len(layout.microphones), "loudspeaker": len(layout.loudspeakers),
            "frame": audio.period_frames, "column": ports.input_width(layout),
            "playback_channel": audio.playback_channels,
            "sample": timing.block, "bin": timing.block + 1, "step": timing.blocks_per_step * timing.block,
            "check": timing.blocks(CHECK_S) * timing.block, "loop": timing.blocks(loop_s) * timing.block,
            "media": media, "signal": 2 * media, "input": inputs, "input_signal": 2 * inputs,
            "media_row": 2 * media * (1 + self.seats) + phone,
            "equaliser_tap": EQUALISER_TAPS, "beamformer_tap": BEAMFORMER_TAPS,
        }  # fmt: skip


def serving_speakers(layout: Layout, reach: np.ndarray) -> np.ndarray:
    """For each ear, the loudspeaker that puts the largest share of its (loudspeaker, ear) reach there.

    One in the headrest comes first, even for the ear that it hardly reaches: a door in its place would fill
    the cabin with that ear's masker.
    """
    live = reach > DEAD * reach.max(0)
    away_m = propagation.distances_m(propagation.loudspeakers(layout), propagation.ears(layout))
    near = (away_m <= HEADREST_M).reshape(len(reach), -1, 2).any(-1).repeat(2, 1)
    return (live * (near + reach / reach.sum(1, keepdims=True))).argmax(0)


def _corrections(
    measured: np.ndarray, speakers: propagation.Aimed, receivers: propagation.Aimed, nearness: np.ndarray
) -> np.ndarray:
    """(talker, receiver, band): how much more than modelled each receiver hears.

    No path from a mouth can be measured, so the loudspeakers stand in, the nearest counting most. This finds
    a microphone's tolerance, the gain of the roof above it and of a real ear, and the shadow of a seat back.
    """
    excess_db = 10 * np.log10(measured / propagation.modelled_gains(speakers, receivers) + 1e-30)
    far = (propagation.distances_m(speakers, receivers) > FAR_M)[..., None] + 1e-3
    receiver_db = np.zeros(excess_db.shape[1:])
    for _ in range(5):
        speaker_db = ((excess_db - receiver_db) * far).sum(1, keepdims=True) / far.sum(1, keepdims=True)
        receiver_db = ((excess_db - speaker_db) * far).sum(0) / far.sum(0)
    weights = nearness[..., None, None] * far
    by_talker_db = ((excess_db - speaker_db) * weights).sum(1) / weights.sum(1) @ smearing(1.0)
    return 10 ** (by_talker_db.clip(-LARGEST_CORRECTION_DB, LARGEST_CORRECTION_DB) / 10)

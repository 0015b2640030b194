"""A simulated cabin in which the warning detector listens."""

import numpy as np
import scipy.signal

from amasker_vehicle.engine.monitor.warnings.analysis import BINS, FEATURES
from amasker_vehicle.engine.monitor.warnings.detector import AlertDetector
from amasker_vehicle.engine.monitor.warnings.place import PLACE_FEATURES
from amasker_vehicle.hearing.levels import dba
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, Pose
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.weather import Weather

from .paths import SWAY_S, swaying_pose, through, through_moving
from .warning_sounds import Maker, smooth

BLOCK = 64
LEAD_S, WARNING_S = 4, 2
SWAY_POSES = 32
OPEN_WINDOW_GAIN = 10  # of amplitude, over a shut one


def at_level(sound: np.ndarray, level_dba: float, heard_dba: float) -> np.ndarray:
    return (sound * 10 ** ((level_dba - heard_dba) / 20)).astype(np.float32)


class Scene:
    """What the microphones hear after echo cancellation."""

    def __init__(self, layout: str, seed: int, speed_kph: float, rate_hz: int = 16_000) -> None:
        self.rate_hz, self.seed, self.rng = rate_hz, seed, np.random.default_rng(seed)
        self._cabin, self._speed_kph = Cabin(load_layout(layout), seed), speed_kph
        self.seats = self._cabin.layout.seat_names
        self._road = RoadNoise(self._cabin, speed_kph, seed, rate_hz).take(20 * rate_hz).microphones
        self.road_dba = float(dba(self._road, rate_hz).mean())
        self._echo_paths = self._cabin.loudspeaker_paths(rate_hz).microphones
        self._sways: dict[str, np.ndarray] = {}
        self._window_paths = []
        for x, y, z in self._cabin.heads_m:
            outward = np.sign(y - self._cabin.heads_m[:, 1].mean())
            window_m = (x + self.rng.uniform(-0.3, 0.6), y + 0.3 * outward, z)
            self._window_paths.append(self._cabin.paths_from(window_m, rate_hz).microphones)

    def road(self, samples: int) -> np.ndarray:
        return self._road[
            :, (self.rng.integers(self._road.shape[1]) + np.arange(samples)) % self._road.shape[1]
        ]

    def weather(self, weather: Weather, samples: int) -> np.ndarray:
        road = RoadNoise(self._cabin, self._speed_kph, int(self.rng.integers(2**31)), self.rate_hz)
        road.weather = weather
        return road.take(samples).microphones

    def _near(self, heard: np.ndarray, level_dba: float) -> np.ndarray:
        """At that level at the nearest microphone."""
        return at_level(heard, level_dba, dba(heard[:, : 30 * self.rate_hz], self.rate_hz).max())

    def phone(self, sound: np.ndarray, level_dba: float) -> np.ndarray:
        x, y, z = self.rng.choice(self._cabin.heads_m)
        paths = self._cabin.paths_from((x + 0.3, y, z - 0.25), self.rate_hz).microphones
        return self._near(through(sound, paths), level_dba)

    def passenger(self, voice: np.ndarray, level_dba: float = 65.0, seat: int | None = None) -> np.ndarray:
        name = self.seats[self.rng.integers(len(self.seats)) if seat is None else seat]
        heard = through(voice, self._cabin.mouth_paths(name, Pose.random(self.rng), self.rate_hz).microphones)
        return self._near(heard, level_dba)

    def swaying(self, voice: np.ndarray, level_dba: float, seat: str) -> np.ndarray:
        """From a mouth that circles and turns all the time."""
        if seat not in self._sways:
            poses = map(swaying_pose, np.arange(SWAY_POSES) / SWAY_POSES)
            paths = [self._cabin.mouth_paths(seat, pose, self.rate_hz).microphones for pose in poses]
            self._sways[seat] = np.array(paths)
        circles = self.rng.random() + np.arange(len(voice)) / (SWAY_S * self.rate_hz)
        return self._near(through_moving(voice, self._sways[seat], SWAY_POSES * circles), level_dba)

    def outside(self, sound: np.ndarray, level_dba: float, open_window: bool = False) -> np.ndarray:
        """Through every side window. The level is the microphones' mean, while the sound is on."""
        delays = self.rng.integers(0, self.rate_hz // 200, len(self._window_paths))
        paths = sum(np.roll(path, delay, -1) for path, delay in zip(self._window_paths, delays, strict=True))
        if open_window:
            paths += OPEN_WINDOW_GAIN * self._window_paths[self.rng.integers(len(delays))]
        heard = through(sound, np.asarray(paths))
        envelope = smooth(sound**2, 0.02 * self.rate_hz)
        duty = np.mean(envelope > 0.03 * envelope.max())
        return at_level(heard, level_dba, _mean_db(dba(heard, self.rate_hz)) - 10 * np.log10(duty))

    def masker_echo(self, speech: np.ndarray, level_dba: float) -> np.ndarray:
        """Speech-shaped noise that follows the speech, from four loudspeakers."""
        envelope = np.sqrt(smooth(speech**2, 0.15 * self.rate_hz))
        colour = scipy.signal.butter(1, (250, 1500), "bandpass", fs=self.rate_hz)
        heard = np.zeros((self._echo_paths.shape[1], len(speech)), np.float32)
        for paths in self.rng.permutation(self._echo_paths)[:4]:
            heard += through(
                scipy.signal.lfilter(*colour, self.rng.normal(size=len(speech))) * envelope, paths
            )
        return at_level(heard, level_dba, _mean_db(dba(heard[:, : 30 * self.rate_hz], self.rate_hz)))

    def conversation(self, speech: np.ndarray) -> np.ndarray:
        """A private passenger, what is left of the masker, and the road."""
        return (
            self.passenger(speech)
            + self.masker_echo(speech, self.rng.uniform(40, 45))
            + self.road(len(speech))
        )

    def raised_voice(self, speech: np.ndarray) -> np.ndarray:
        """With no echo to fill its gaps, and so far over the noise that all of its harmonics stand out."""
        return self.passenger(speech, self.rng.uniform(77, 90)) + self.road(len(speech))

    def moving_talkers(self, speech: np.ndarray) -> np.ndarray:
        """Two at once, each with half of the speech. Whitening can remove neither of them."""
        voices, names = speech[: len(speech) // 2 * 2].reshape(2, -1), self.seats
        first, last = (
            self.swaying(voice, self.rng.uniform(62, 72), seat)
            for voice, seat in zip(voices, (names[0], names[-1]), strict=True)
        )
        return (
            first
            + last
            + self.masker_echo(voices.sum(0), self.rng.uniform(30, 45))
            + self.road(len(voices[0]))
        )


def blocks_of(heard: np.ndarray) -> np.ndarray:
    whole = heard[:, : heard.shape[1] // BLOCK * BLOCK]
    return np.ascontiguousarray(whole.reshape(len(heard), -1, BLOCK).swapaxes(0, 1), np.float32)


def listen(heard: np.ndarray, rate_hz: int) -> list[str | None]:
    """A fresh detector's answer to each block."""
    return list(map(AlertDetector(rate_hz, BLOCK, len(heard)).process, blocks_of(heard)))


def pauses_s(heard: np.ndarray, rate_hz: int) -> np.ndarray:
    """(pause, start and end)."""
    changes = np.diff([0, *map(bool, listen(heard, rate_hz)), 0])
    return (np.flatnonzero(changes).reshape(-1, 2) + 1) * BLOCK / rate_hz


def alarm_times_s(heard: np.ndarray, rate_hz: int) -> np.ndarray:
    return pauses_s(heard, rate_hz)[:, 0]


def delays_s(
    scene: Scene, background: np.ndarray, warnings: list[Maker], level_dba: float, open_window: bool = False
) -> list[float]:
    """How soon each warning is heard when it breaks into about the last WARNING_S of the same background."""
    t = np.arange(WARNING_S * scene.rate_hz) / scene.rate_hz
    found_s = []
    for maker in warnings:
        lead = (background.shape[1] - len(t)) // BLOCK - scene.rng.integers(16)  # anywhere in a hop
        before, during = background[:, : lead * BLOCK], background[:, lead * BLOCK :][:, : len(t)]
        detector = AlertDetector(scene.rate_hz, BLOCK, len(background))
        false_alarm = list(map(detector.process, blocks_of(before)))[-1]  # which must not pass for a catch
        heard = during + scene.outside(maker(scene.rng, t), level_dba, open_window)
        answers = enumerate(map(detector.process, blocks_of(heard)), 1)
        delay_s = next((count * BLOCK / scene.rate_hz for count, answer in answers if answer), np.inf)
        found_s.append(np.inf if false_alarm else delay_s)
    return found_s


def in_private_talk(scene: Scene, talk: np.ndarray, warnings: list[Maker]) -> list[float]:
    """The delays of warnings that are as loud as the road."""
    background = scene.conversation(np.resize(talk, (LEAD_S + WARNING_S) * scene.rate_hz))
    return delays_s(scene, background, warnings, scene.road_dba)


def through_an_open_window(scene: Scene, talk: np.ndarray, warnings: list[Maker]) -> list[float]:
    """The delays of warnings that are 10 dB over the road, and near one seat as a passenger is."""
    background = scene.conversation(np.resize(talk, (LEAD_S + WARNING_S) * scene.rate_hz))
    return delays_s(scene, background, warnings, scene.road_dba + 10, open_window=True)


def under_a_raised_voice(scene: Scene, talk: np.ndarray, warnings: list[Maker]) -> list[float]:
    """The delays of warnings that are 12 to 25 dB under somebody who has long been talking."""
    return delays_s(scene, scene.raised_voice(np.resize(talk, 3 * LEAD_S * scene.rate_hz)), warnings, 65)


def among_moving_talkers(scene: Scene, talk: np.ndarray, warnings: list[Maker]) -> list[float]:
    """The delays of warnings that are about as loud as each of two talkers."""
    background = scene.moving_talkers(np.resize(talk, 2 * (LEAD_S + WARNING_S) * scene.rate_hz))
    return delays_s(scene, background, warnings, 65)


def trial_features() -> tuple[np.ndarray, np.ndarray]:
    """Random (hop, bin, feature) and (hop, feature) input, on which the network's two forms must agree."""
    rng = np.random.default_rng(0)
    return 0.6 * rng.random((20, BINS, FEATURES), np.float32), rng.random((20, PLACE_FEATURES), np.float32)


def _mean_db(levels_db: np.ndarray) -> float:
    return 10 * np.log10(np.mean(10 ** (levels_db / 10)))

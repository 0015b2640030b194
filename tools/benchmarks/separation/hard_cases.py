"""Cold starts in which a voice is easily given to the wrong seat."""

import numpy as np

from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout
from amasker_vehicle.separation.models import Models
from amasker_vehicle.simulation.cabin import Cabin
from amasker_vehicle.simulation.interior import Interior
from amasker_vehicle.simulation.pose import TALKER_LEAN_M, Pose
from amasker_vehicle.simulation.road import RoadNoise
from tools.scenes.corpus import RATE_HZ
from tools.scenes.mixtures import Scene, at_level, excerpt
from tools.scenes.paths import through

from . import methods
from .scenes import SPEECH_DBA, SPEED_KPH

SECONDS, LATEST_START_S = 5, 1.2


def lean_figures_db(
    layout: Layout, speakers: list[np.ndarray], models: Models, seed: int
) -> dict[str, float]:
    """A rear talker leans as far as they can, straight ahead or towards the gap between the front seats."""
    rng, rear, front = np.random.default_rng([seed, 40]), 2 + seed % 2, seed // 2 % 2
    bearing = rng.uniform(0, np.pi / 4) * -np.sign(layout.seats[rear].head[1])
    lean_m = TALKER_LEAN_M * np.cos(bearing), TALKER_LEAN_M * np.sin(bearing), -rng.uniform(0.05, 0.14)
    poses = {rear: Pose(rng.uniform(-30, 30), lean_m), front: Pose.random(rng)}
    both = _scene(Cabin(layout, seed), poses, speakers, SPEED_KPH, rng)
    alone, together = (
        (
            methods.staged(
                methods.separator_for(both, models), np.array([mixture, *both.speech[[rear, front]]])
            )
            ** 2
        ).sum(2)
        for mixture in (both.mixture - both.speech[front], both.mixture)
    )
    return {
        "a lean of 40 cm, in their own seat's speech over a front seat's": _db(
            alone[1, rear] / alone[1, :2].max()
        ),
        "a front talker over that voice, in their own seat's speech": _db(
            together[2, front] / together[1, front]
        ),
    }


def console_levels_db(speakers: list[np.ndarray], models: Models, seed: int) -> np.ndarray:
    """Each of four talkers in `separate` against their true level. The front two share a console."""
    rng = np.random.default_rng([seed, 41])
    layout = load_layout(
        "pi", [f"microphones.{n}.position=[1.72,{y},1.1]" for n, y in enumerate((0.05, -0.05))]
    )
    cabin = Cabin(layout, seed, Interior(direct_db=rng.uniform(-9, -3)))
    scene = _scene(
        cabin, {seat: Pose.random(rng) for seat in range(4)}, speakers, SPEED_KPH * (seed % 2), rng
    )
    given = methods.whole(methods.separator_for(scene, models), scene.mixture[None])[0]
    return 10 * np.log10((given**2).sum(1) / (methods.own_speech(scene) ** 2).sum(1))


def _scene(
    cabin: Cabin,
    poses: dict[int, Pose],
    speakers: list[np.ndarray],
    speed_kph: float,
    rng: np.random.Generator,
) -> Scene:
    layout, samples = cabin.layout, SECONDS * RATE_HZ
    who = rng.choice(len(speakers), len(layout.seats), replace=False)
    noise = RoadNoise(cabin, speed_kph, cabin.seed, RATE_HZ).take(samples).microphones
    speech = np.zeros((len(who), *noise.shape), np.float32)
    for seat, pose in poses.items():
        start = int(rng.uniform(0, LATEST_START_S) * RATE_HZ)
        words = at_level(excerpt(speakers[who[seat]], samples - start, rng), SPEECH_DBA + rng.uniform(-2, 2))
        paths = cabin.mouth_paths(layout.seat_names[seat], pose, RATE_HZ).microphones
        speech[seat] = through(np.pad(words, (start, 0)), paths)
    return Scene(layout, who, speech, speech.sum(0) + noise)


def _db(ratio: float) -> float:
    return float(10 * np.log10(ratio))

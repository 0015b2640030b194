"""How often the engine names the speaking seat: by voice alone, by position and level, and fused.

    python -m tools.benchmarks.identity SPEECH_DIR [--layout NAME] [--seeds N]

Simulated at 50 km/h. The seats talk in turn, and the first round, in which voiceprints are learned, is not
counted. With movement, the talker takes a new pose every quarter of a second.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from amasker_vehicle.engine.cabin_model import CabinModel
from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.plan.policy import Policy
from amasker_vehicle.engine.state import Inputs, State
from amasker_vehicle.engine.talkers.separation import Separation
from amasker_vehicle.engine.talkers.talkers import Talkers
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, Pose, exact_calibration
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.speech import NORMAL_DBA, find_voices, read_speech
from tools.command_line import argument_parser, print_table
from tools.scenes.paths import through_moving

RATE_HZ, SPEED_KPH = 16_000, 50
ROUNDS, LONGEST_S, PAUSE_S, POSE_S, POSES = 3, 9.0, 0.5, 0.25, 5
SPOKEN_SHARE = 0.03  # of a turn's mean power; quieter steps are pauses


class RestlessSeparation(Separation):
    """The engine's rests while one person talks, and would then score no voice."""

    def _choose(self) -> None:
        self._wants_masks = True


class ScoredTalkers(Talkers):
    def scores(self) -> dict[str, np.ndarray]:
        voice = self._state.separation.voice_scores
        return {
            "voice only": voice,
            "position and level": self._estimator.probabilities,
            "fused": np.array(self._floor.scores),
        }


class Listener:
    """The two stages that name a talker, with no echo to cancel and every seat private."""

    def __init__(self, cabin: Cabin) -> None:
        model, controls = (
            CabinModel(cabin.layout, exact_calibration(cabin)),
            Controls.from_layout(cabin.layout),
        )
        controls = replace(controls, seats=tuple(replace(seat, private=True) for seat in controls.seats))
        self._state = state = State(model.sizes, Inputs(controls, bytes(32), None, (), None))
        Policy(model, state)
        self._separation, self._talkers = RestlessSeparation(model, state), ScoredTalkers(model, state)
        self._blocks, self.step_samples = (
            model.timing.blocks_per_step,
            model.timing.blocks_per_step * model.timing.block,
        )

    def scores_after(self, step_pa: np.ndarray) -> dict[str, np.ndarray]:
        for block_pa in np.split(step_pa, self._blocks, 1):
            self._state.aec.cleaned_pa[:] = block_pa
            self._separation.process()
            self._talkers.process()
        self._talkers.step()
        if job := self._separation.step():
            self._separation.adopt(job())
        return self._talkers.scores()


def turn_pa(cabin: Cabin, seat: str, clip: Path, poses: list[Pose]) -> tuple[np.ndarray, np.ndarray]:
    """The dry speech and the (microphone, sample) sound of it, fading from each pose into the next."""
    dry = np.pad(read_speech(clip, RATE_HZ, NORMAL_DBA, LONGEST_S), (0, round(PAUSE_S * RATE_HZ)))
    paths = np.array([cabin.mouth_paths(seat, pose, RATE_HZ).microphones for pose in poses])
    return dry, through_moving(dry, paths, np.arange(len(dry)) / (POSE_S * RATE_HZ))


def guesses(cabin: Cabin, voices: list[list[Path]], moving: bool, seed: int) -> dict[str, list[bool]]:
    layout, rng = cabin.layout, np.random.default_rng(seed)
    listener, road = Listener(cabin), RoadNoise(cabin, SPEED_KPH, seed, RATE_HZ)
    step = listener.step_samples
    cast = [voices[index] for index in rng.permutation(len(voices))]
    own_poses = [Pose.random(rng) for _ in layout.seats]
    right = defaultdict(list)
    for turn in range(ROUNDS * len(layout.seats)):
        lap, seat = divmod(turn, len(layout.seats))
        clips = sorted(cast[seat % len(cast)], key=lambda clip: -clip.stat().st_size)
        poses = [Pose.random(rng) for _ in range(POSES)] if moving else [own_poses[seat]]
        dry, sound = turn_pa(cabin, layout.seat_names[seat], clips[lap % len(clips)], poses)
        sound = (sound + road.take(len(dry)).microphones).astype(np.float32)
        for start in range(0, len(dry) - step, step):
            found = listener.scores_after(sound[:, start : start + step])
            if lap and np.mean(dry[start : start + step] ** 2) > SPOKEN_SHARE * np.mean(dry**2):
                for name, scores in found.items():
                    right[name].append(bool((scores >= scores[seat]).sum() == 1))
    return right


def main() -> None:
    parser = argument_parser()
    parser.add_argument("speech", type=Path)
    parser.add_argument("--layout", default="sedan")
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    layout, voices = load_layout(args.layout), [list(clips) for clips in find_voices(args.speech)]
    shares = defaultdict(list)
    for moving in (False, True):
        runs = [guesses(Cabin(layout, seed), voices, moving, seed) for seed in range(args.seeds)]
        for name in runs[0]:
            shares[name].append(f"{np.mean(np.concatenate([run[name] for run in runs])):.1%}")
    print_table(["by", "still", "moving"], ([name, *cells] for name, cells in shares.items()))


if __name__ == "__main__":
    main()

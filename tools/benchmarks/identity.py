"""How often the engine names the speaking seat: by voice alone, by TDoA alone, and fused.

    python -m tools.benchmarks.identity SPEECH_DIR [--layout NAME] [--seeds N]

Simulated at 50 km/h. The seats talk in turn, and the first round, in which voiceprints are learned, is not
counted. With movement, the talker takes a new pose every quarter of a second.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
from amasker_vehicle.engine.cabin import Cabin as CalibratedCabin
from amasker_vehicle.engine.listening import Listening

from amasker_vehicle.engine.timing import Timing
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.simulation.cabin import Cabin, Pose, exact_calibration
from amasker_vehicle.simulation.road import RoadNoise
from amasker_vehicle.simulation.speech import NORMAL_DBA, find_voices, read_speech
from tools.command_line import argument_parser
from tools.scenes.paths import through_moving

RATE_HZ, SPEED_KPH = 16_000, 50
ROUNDS, LONGEST_S, PAUSE_S, POSE_S, POSES = 3, 9.0, 0.5, 0.25, 5
SPOKEN_SHARE = 0.03  # of a turn's mean power; quieter steps are pauses


def turn_pa(cabin: Cabin, seat: str, clip: Path, poses: list[Pose]) -> tuple[np.ndarray, np.ndarray]:
    """The dry speech and the (microphone, sample) sound of it, fading from each pose into the next."""
    dry = np.pad(read_speech(clip, RATE_HZ, NORMAL_DBA, LONGEST_S), (0, round(PAUSE_S * RATE_HZ)))
    paths = np.array([cabin.mouth_paths(seat, pose, RATE_HZ).microphones for pose in poses])
    return dry, through_moving(dry, paths, np.arange(len(dry)) / (POSE_S * RATE_HZ))


def guesses(cabin: Cabin, voices: list[list[Path]], moving: bool, seed: int) -> dict[str, list[bool]]:
    layout, rng = cabin.layout, np.random.default_rng(seed)
    timing = Timing.of(layout.audio)
    listening = Listening(layout, CalibratedCabin(layout, exact_calibration(cabin)), timing)
    road, step = RoadNoise(cabin, SPEED_KPH, seed, RATE_HZ), timing.blocks_per_step * timing.block
    no_echo = np.zeros((len(layout.microphones), timing.block + 1), np.float32)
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
            for block in np.split(sound[:, start : start + step], timing.blocks_per_step, 1):
                results = [job() for job in listening.separator.take_jobs()]
                listening.wants_masks = True
                listening.separate(block.copy(), results)
                listening.process(block.copy(), no_echo, eager=True)
            listening.step()
            if lap and np.mean(dry[start : start + step] ** 2) > SPOKEN_SHARE * np.mean(dry**2):
                for name, scores in (
                    ("voice only", listening.separator.voiceprints.scores),
                    ("TDoA only", listening.tdoa.scores),
                    ("fused", listening.identity.scores),
                ):
                    right[name].append(bool((scores >= scores[seat]).sum() == 1))
    return right


def main() -> None:
    parser = argument_parser()
    parser.add_argument("speech", type=Path)
    parser.add_argument("--layout", default="sedan")
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    layout, voices = load_layout(args.layout), [list(clips) for clips in find_voices(args.speech)]
    for moving in (False, True):
        runs = [guesses(Cabin(layout, seed), voices, moving, seed) for seed in range(args.seeds)]
        for name in runs[0]:
            share = np.mean(np.concatenate([run[name] for run in runs]))
            print(f"{'moving' if moving else 'still':8}{name:12}{100 * share:5.1f}%", flush=True)


if __name__ == "__main__":
    main()

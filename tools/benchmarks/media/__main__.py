"""Music, prompts and private calls in our simulated car.

    python -m tools.benchmarks.media --speech DIR --song FILE [--layout NAME] [--seeds N ...]

DIR is laid out like LibriSpeech, with transcripts. The cases `call` and `uplink` need the `words` extra.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from amasker_vehicle.simulation import media
from amasker_vehicle.simulation.ride import Scene
from amasker_vehicle.simulation.script import Turn
from amasker_vehicle.simulation.words import Recogniser, WordCount
from tools.command_line import argument_parser, print_table
from tools.scenes.corpus import text_of

from .levels import TAIL_S, copy_db, during, level_db
from .rides import Car

Figures = Iterator[tuple[str, float | WordCount]]

MEDIA_DBA, TOWN_KPH = 70.0, 50.0
CALLER, REAR, FRONT = "rear_left", ("rear_left", "rear_right"), ("driver", "passenger")
TURN_S = 7.5
KINDS = ("mixed", "reference")


@dataclass
class Bench:
    song: Path
    precision: str

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(precision=self.precision)

    def music(self, car: Car, seconds: float) -> np.ndarray:
        sound = media.read_sound(self.song, car.rate_hz, seconds, start_s=15 + 25 * (car.seed % 4))
        return media.at_level(car.cabin, car.input("music"), sound, MEDIA_DBA)

    def words(self, sound: np.ndarray, turns: Sequence[Turn], rate_hz: int) -> WordCount:
        return self.recogniser.count(
            [during(sound, t, rate_hz) for t in turns], [text_of(t.clip) for t in turns], rate_hz
        )

    def nobody_speaks(self, car: Car) -> Figures:
        for kind in KINDS:
            car = replace(car, kind=kind)
            talk = car.on_line(car.turns("driver", 0, [0, TURN_S])).repeat(2, 1)
            talk = media.at_level(car.cabin, car.input("music"), talk, MEDIA_DBA)
            for title, sound in {"song": self.music(car, 15), "talk": talk}.items():
                sound, seats = np.pad(sound, [(car.rate_hz, 0), (0, 0)]), car.empty.layout.seat_names
                scene = Scene(len(sound) / car.rate_hz + 0.5, controls=car.controls(private=seats))
                heard, _ = car.apart(car.ride(scene, {"media.music": sound})[0], "music", sound)
                yield (
                    f"{kind} {title}: loudest second of masker, dBA",
                    max(0, *map(heard.loudest_second_dba, seats)),
                )

    def music_masks(self, car: Car) -> Figures:
        turns = car.turns(CALLER, 0, [4, 4 + TURN_S])
        stop_s = turns[1].start_s + 1.5
        scene = Scene(stop_s + 1.1, turns, car.controls(private=REAR))
        spans = (turns[0].start_s, turns[0].end_s), (turns[1].start_s, stop_s)
        silent, _ = car.ride(scene, {})
        yield "no music: masker, dBA", max(silent.masker_dba(seat, *spans) for seat in FRONT)
        for kind in KINDS:
            car = replace(car, kind=kind)
            sound = self.music(car, stop_s)
            heard, _ = car.apart(car.ride(scene, {"media.music": sound})[0], "music", sound)
            yield f"{kind}: masker, dBA", max(heard.masker_dba(seat, *spans) for seat in FRONT)
            yield f"{kind}: SII", max(heard.sii(CALLER, seat, *spans) for seat in FRONT)
            after = stop_s + 0.03, stop_s + 1.03
            yield f"{kind}: SII in the second after", max(heard.sii(CALLER, seat, after) for seat in FRONT)

    def prompt(self, car: Car) -> Figures:
        """It comes in the middle of a sentence, with the maskers at full strength."""
        first = car.turns("rear_left", 0, [1])
        turns = first + car.turns("rear_right", 1, [first[0].end_s + 0.2])
        spoken = car.turns("driver", 2, [3])
        span, lead = (3, min(spoken[0].end_s, turns[1].end_s)), 3 * car.rate_hz
        scene = Scene(span[1], turns, car.controls(private=REAR), TOWN_KPH)
        for kind, level_dba in (("mixed", MEDIA_DBA), ("mixed", MEDIA_DBA - 5), ("reference", MEDIA_DBA)):
            car = replace(car, kind=kind)
            sound = media.at_level(car.cabin, car.input("guide"), car.on_line(spoken)[lead:], level_dba)
            sound = np.pad(sound, [(lead, 0), (0, 0)])
            # The maskers do not depend on the prompt's sign, so two rides take it apart from them.
            one, other = (car.ride(scene, {"media.guide": sign * sound})[0] for sign in (1, -1))
            prompt_pa = (one.playback_pa - other.playback_pa) / 2
            maskers = replace(one, playback_pa=one.playback_pa - prompt_pa)
            din_pa = one.noise_pa + sum(one.speech_pa.values())
            parts = replace(maskers, speech_pa={"guide": prompt_pa}, noise_pa=din_pa, moments=[])
            title = f"{kind} at {level_dba:g} dBA"
            yield f"{title}: the prompt's SII", parts.sii("guide", "driver", span)
            talking = [(t.seat, (max(t.start_s, span[0]), min(t.end_s, span[1]))) for t in turns]
            for name, ride in {"": one, " but for the prompt": maskers}.items():
                heard = [ride.sii(seat, "driver", part) for seat, part in talking if part[1] - part[0] > 1]
                yield f"{title}: the rear's SII{name}", max(heard)
            yield f"{title}: loudest second, dBA", one.loudest_second_dba("driver")

    def call(self, car: Car) -> Figures:
        far = car.turns(CALLER, 1, [1, 1 + 2 * TURN_S])
        near = car.turns(CALLER, 0, [1 + TURN_S, 1 + 3 * TURN_S])
        scene = Scene(near[-1].end_s + TAIL_S, near, car.controls(call=[CALLER]), TOWN_KPH)
        heard, head_unit = car.ride(scene, {"call.far_end": car.on_line(far)})
        for title, turns in {"far end": far, "caller": near}.items():
            counts = [self.words(ear, turns, car.rate_hz) for ear in heard.heard_pa("driver")]
            yield f"{title} at the driver's better ear", max(counts, key=lambda count: count.right)
        played = heard.playback_pa[heard.layout.seat_names.index(CALLER)]
        ear = max(
            (0, 1), key=lambda ear: level_db(played[ear], far, car.rate_hz)
        )  # the one that it is played to
        yield "far end at the caller", self.words(heard.heard_pa(CALLER)[ear], far, car.rate_hz)
        yield "caller on the uplink", self.words(head_unit.uplink("call"), near, car.rate_hz)
        line, uplink = car.on_line(far)[:, 0], head_unit.uplink("call")
        yield (
            "echo on the uplink, dB under the far end",
            level_db(line, far, car.rate_hz) - level_db(uplink, far, car.rate_hz),
        )
        private = [heard.status(CALLER, turn.end_s).privacy == "private" for turn in (*far, *near)]
        yield "share of turns that end `private`", float(np.mean(private))

    def uplink(self, car: Car) -> Figures:
        """The driver talks alone, and then at once with the caller."""
        near, driver = car.turns(CALLER, 0, [1 + TURN_S]), car.turns("driver", 2, [1, 1 + TURN_S])
        scene = Scene(1 + 2 * TURN_S, near + driver, car.controls(call=[CALLER]), TOWN_KPH)
        uplink, rate_hz = car.ride(scene, {})[1].uplink("call"), car.rate_hz
        # The two talk equally loudly, so the caller's level is what no rejection would give.
        caller_db = level_db(uplink, near, rate_hz)
        yield "driver alone, dB under the caller", caller_db - level_db(uplink, driver[:1], rate_hz)
        left_db = copy_db(uplink, car.on_line(driver)[:, 0], driver[1], rate_hz)
        yield "driver with the caller, dB under the caller", caller_db - left_db
        yield "driver alone", self.words(uplink, driver[:1], rate_hz)
        yield "driver with the caller", self.words(uplink, driver[1:], rate_hz)
        yield "caller with the driver", self.words(uplink, near, rate_hz)

    def double_talk(self, car: Car) -> Figures:
        """Two rides differ only in the far end's sign, so the caller drops out of their difference."""
        near, far = car.turns(CALLER, 0, [1]), car.turns(CALLER, 1, [1])
        scene = Scene(far[0].end_s + TAIL_S, near, car.controls(call=[CALLER]), TOWN_KPH)
        line = car.on_line(far)
        one, other = (car.ride(scene, {"call.far_end": sign * line})[1].uplink("call") for sign in (1, -1))
        echo_db = copy_db((one - other) / 2, line[:, 0], far[0], car.rate_hz)
        yield "echo, dB under the far end", level_db(line[:, 0], far, car.rate_hz) - echo_db

    def cost(self, car: Car) -> Figures:
        scene = Scene(2 * TURN_S, car.turns(CALLER, 0, [TURN_S]), car.controls(call=[CALLER]), TOWN_KPH)
        sounds = {
            "media.music": self.music(car, 2 * TURN_S),
            "call.far_end": car.on_line(car.turns(CALLER, 1, [0.5])),
        }
        yield "core share", vars(car.ride(scene, sounds)[1].engine)["cpu_s"] / scene.seconds


def _summary(values: Sequence[float | WordCount]) -> str:
    counts = [value for value in values if isinstance(value, WordCount)]
    if not counts:
        return ", ".join(f"{value:.2f}" for value in values)
    total = sum(counts, WordCount())
    return f"{total.recovered:.2f} of {total.spoken} words recovered, error rate {total.error_rate:.2f}"


def main() -> None:
    cases = ["nobody_speaks", "music_masks", "prompt", "call", "uplink", "double_talk", "cost"]
    parser = argument_parser()
    parser.add_argument("--speech", type=Path, required=True)
    parser.add_argument("--song", type=Path, required=True, help="with vocals, of two minutes or more")
    parser.add_argument("--layout", default="sedan")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--precision", default="float32", help="of the recogniser")
    args = parser.parse_args()
    bench = Bench(args.song, args.precision)
    rows = []
    for name in args.cases:
        case: Callable[[Car], Figures] = getattr(bench, name)
        figures = defaultdict(list)
        for seed in args.seeds:
            for title, value in case(Car(args.layout, args.speech, seed)):
                figures[title].append(value)
        rows += [[name.replace("_", " "), title, _summary(values)] for title, values in figures.items()]
    print_table(["scene", "figure", "by seed, or of all seeds' words"], rows)


if __name__ == "__main__":
    main()

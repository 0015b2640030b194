"""What a scenario's switches, head unit, people and weather did, in words."""

from itertools import pairwise
from operator import itemgetter
from pathlib import Path

from ...engine.controls import Controls
from ...layout.explain import in_words
from ..scenario.people import MoveTable
from ..scenario.soundtrack import input_of
from ..study.plan import Plan

_WORDS = {
    "private": ("privacy off", "privacy on"),
    "focus": ("focus off", "focus on"),
    "occupied": ("empty", "occupied"),
    "call": ("call ended", "in a call"),
    "relay": ("relay off", "relay on"),
}
_CONDITIONS = {
    "rain": "rain",
    "gusts": "gusts",
    "rough": "rough road",
    "window_open": "window open",
    "partition_open": "partition open",
}


def happenings(plan: Plan) -> list[tuple[float, str]]:
    """In order of time. The start is told as a change from a layout in which nobody is private."""
    states = [None, *plan.switches.values]
    told = []
    for time_s, (before, after) in zip(plan.switches.times_s, pairwise(states), strict=True):
        if after and time_s < plan.seconds and (changes := _changes(plan, before, after)):
            told.append((time_s, "; ".join(changes)))
    for music in plan.scenario.music:
        media = input_of(plan.layout, music)
        way = f"through the input {media.name}" if media else "played by the head unit alone"
        name = Path(music.file).name if music.file else "a tune"
        told.append((music.from_s, f"music: {name} at {music.level_dba:g} dBA, {way}"))
        if music.until_s < plan.seconds:
            told.append((music.until_s, "the music stops"))
    told += [(prompt.at_s, f"a prompt at {prompt.level_dba:g} dBA") for prompt in plan.scenario.prompts]
    return sorted(told + life(plan))


def life(plan: Plan) -> list[tuple[float, str]]:
    """All that sets this ride apart from upright people in a usual cabin on a smooth road."""
    scenario, cabin = plan.scenario, plan.scenario.cabin
    at_the_start = {
        "people sit in random postures": scenario.postures == "random",
        "people keep moving": scenario.postures == "moving",
        f"the cabin rings {cabin.reverberation:g} times as long as usual": cabin.reverberation != 1,
        f"the microphones get {-cabin.direct_db:g} dB less direct sound": cabin.direct_db != 0,
        f"a partition of {cabin.partition_db:g} dB is shut": cabin.partition_x_m is not None,
    }
    told = [(0.0, words) for words, holds in at_the_start.items() if holds]
    told += [(move.at_s, f"{in_words(move.seats)}: {_posture(move)}") for move in scenario.moves]
    for table in scenario.conditions:
        told.append(
            (table.at_s, ", ".join(f"{_CONDITIONS[key]} {share:.0%}" for key, share in table.changes.items()))
        )
    for noise in scenario.noises:
        what = noise.kind or Path(str(noise.file)).name
        told.append((noise.from_s, f"{what} at {noise.seat or 'the dashboard'}, until {noise.until_s:g} s"))
    return sorted(told, key=itemgetter(0))


def _posture(move: MoveTable) -> str:
    amounts = [
        (100 * move.forward_m, "cm forward", "cm back"),
        (100 * move.left_m, "cm to the left", "cm to the right"),
        (100 * move.up_m, "cm up", "cm down"),
        (move.turn_deg, "degrees turned left", "degrees turned right"),
        (move.down_deg, "degrees looking down", "degrees looking up"),
    ]
    said = [f"{abs(amount):g} {more if amount > 0 else less}" for amount, more, less in amounts if amount]
    return ", ".join(said) or "upright"


def _changes(plan: Plan, before: Controls | None, after: Controls) -> list[str]:
    earlier, seats = before or Controls.from_layout(plan.layout), dict[str, list[str]]()
    for old, new in zip(earlier.seats, after.seats, strict=True):
        was = {key: getattr(old, key) for key in _WORDS} | ({} if before else {"private": False})
        said = [words[getattr(new, key)] for key, words in _WORDS.items() if getattr(new, key) != was[key]]
        said += [
            f"{key} {getattr(new, key)}"
            for key in ("zone", "level")
            if getattr(new, key) != getattr(old, key)
        ]
        said += [f"relay at {new.relay_db:+g} dB"] * (new.relay_db != old.relay_db)
        said += ["newcomers accepted"] * (bool(old.unaccepted - new.unaccepted) and new.private)
        for words in said:
            seats.setdefault(words, []).append(new.name)
    muting = ["muted" if after.muted else "unmuted"] * (after.muted != earlier.muted)
    return muting + [f"{words}: {in_words(names)}" for words, names in seats.items()]

"""What a scenario's switches and head unit did, in words."""

from itertools import pairwise
from pathlib import Path

from ...engine.controls import Controls
from ...layout.explain import in_words
from ..scenario.soundtrack import input_of
from ..study.plan import Plan

_WORDS = {
    "private": ("privacy off", "privacy on"),
    "focus": ("focus off", "focus on"),
    "occupied": ("empty", "occupied"),
    "call": ("call ended", "in a call"),
    "relay": ("relay off", "relay on"),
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
    return sorted(told)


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

"""What a search found, as `simulate --json` prints it and the report shows it."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...layout.drafts import Draft, Edit, instructions
from ...layout.explain import count_of, in_words
from ...layout.model import Layout
from ..study.links import Pair, Wish
from ..study.outcomes import WISHES, Outcome, loudest_masker_dba, mean_of, weakest_of
from .remedies import Attempt, Search, Trial
from .savings import Saving

_WHO = {"hidden": "the outsider who hears best", "shared": "the partner who hears worst"}


def search_figures(search: Search | None) -> dict[str, Any]:
    """Each entry has a `title` and `sentences`. One with a change has `steps` and the whole `layout`."""
    if search is None:
        return {"remedies": [], "dead_ends": [], "saving": None}
    layout, attempts = search.draft.layout(), search.attempts
    return {
        "remedies": [_remedy(search, layout, t) for each in attempts for t in each.remedies],
        "dead_ends": [_dead_end(layout, each) for each in attempts if not each.remedies],
        "saving": search.saving and _saving(search.draft, layout, search.saving),
    }


def _remedy(search: Search, layout: Layout, trial: Trial) -> dict[str, Any]:
    before, after, pair = mean_of(trial.before), mean_of(trial.after), trial.pair
    old, new = before[pair], after[pair]
    least, most = min(trial.gains), max(trial.gains)
    effect = (
        f"The SII of {_link(layout, pair)} {'fell' if pair.worse > 0 else 'rose'} by {trial.gain:.2f}, from "
        f"{old.sii:.2f} to {new.sii:.2f}, which {'meets' if new.met else 'still misses'} the aim. "
        f"That is the mean of its worst turns over {count_of(len(trial.gains), 'seed')}, with gains from "
        f"{least:.2f} to {most:.2f}."
    )
    others = [wish for wish in WISHES if wish != pair.wish]
    return {
        "title": trial.change.title,
        "sentences": [effect, f"In the same turns, {in_words(_effects(before, after, others))}."],
        **_names(layout, pair),
        "met": new.met,
        "sii": {"before": round(old.sii, 3), "after": round(new.sii, 3)},
        "gain": round(trial.gain, 3),
        "gains": [round(gain, 3) for gain in trial.gains],
        "seeds": search.seeds,
        **_how(search.draft, layout, trial.change.edits),
    }


def _dead_end(layout: Layout, attempt: Attempt) -> dict[str, Any]:
    ridden = len(attempt.trials)
    sentences = [
        f"Of {count_of(attempt.considered, 'change')} to the parts and settings, {ridden or 'none'} looked "
        "promising enough to ride."
    ]
    for trial in attempt.trials:
        why = ", but outsiders heard more" if trial.harms_privacy else ""
        gains = in_words(f"{gain:+z.2f}" for gain in trial.gains)
        sentences.append(f"{trial.change.title}: it gained {gains} of SII{why}.")
    title = f"Nothing that was tried helps {_link(layout, attempt.pair)}"
    return {"title": title, "sentences": sentences, **_names(layout, attempt.pair)}


def _saving(draft: Draft, layout: Layout, saving: Saving) -> dict[str, Any]:
    def parts(each: Layout) -> str:
        microphones, loudspeakers = len(each.microphones), len(each.loudspeakers)
        return f"{count_of(microphones, 'microphone')} and {count_of(loudspeakers, 'loudspeaker')}"

    return {
        "title": f"{parts(draft.layout(saving.edits))} did as well as {len(layout.microphones)} and "
        f"{len(layout.loudspeakers)}",
        "sentences": [
            f"In a whole ride without the rest, {in_words(_effects(saving.before, saving.after, WISHES))}.",
            "That is one scenario and one seed, so give `simulate` both layouts before you leave a part out.",
        ],
        **_how(draft, layout, saving.edits),
    }


def _effects(before: Outcome, after: Outcome, wishes: Sequence[Wish]) -> Iterator[str]:
    for wish in wishes:
        old, new = weakest_of(before.values(), wish), weakest_of(after.values(), wish)
        if old and new:
            yield f"{_WHO[wish]} went from {old.sii:.2f} to {new.sii:.2f} ({new.verdict})"
    old_dba, new_dba = map(loudest_masker_dba, (before, after))
    yield f"the loudest masker went from {old_dba:.0f} to {new_dba:.0f} dBA"


def _how(draft: Draft, layout: Layout, edits: Sequence[Edit]) -> dict[str, Any]:
    steps = [{"do": words, "lines": lines} for words, lines in instructions(layout, edits)]
    return {"steps": steps, "layout": draft.edited(edits)}


def _names(layout: Layout, pair: Pair) -> dict[str, str]:
    names = layout.seat_names
    return {"talker": names[pair.talker], "listener": names[pair.listener], "wish": pair.wish}


def _link(layout: Layout, pair: Pair) -> str:
    return "{talker} at {listener}".format(**_names(layout, pair))

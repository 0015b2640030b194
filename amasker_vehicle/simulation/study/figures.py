"""A study's figures, as `simulate --json` prints them."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from .advice import INAUDIBLE_DBA, advise, headline
from .links import Link, Wish
from .overheard import Transcript, total
from .rides import Study

VERSION = 1
_SWITCH = {"off": False, "on": True}


def figures(study: Study, transcripts: list[Transcript] | None = None) -> dict[str, Any]:
    plan, links = study.plan, study.links
    hidden, shared = ([link for link in links if link.wish == wish] for wish in ("hidden", "shared"))
    return {
        "version": VERSION,
        "simulated": True,
        "layout": plan.layout.name,
        "scenario": plan.scenario.name,
        "seconds": round(plan.seconds, 2),
        "seed": plan.sources.seed,
        "settings": list(plan.sources.settings),
        "measured_paths": sum(len(response.receivers) for response in plan.responses),
        "headline": asdict(headline(study)),
        "sii": _extreme(hidden, 1),
        "partner_sii": _extreme(shared, -1),
        "links": [_link(study, link) for link in links],
        "seats": {name: seat_figures(study, seat) for seat, name in enumerate(plan.layout.seat_names)},
        "words": None if transcripts is None else _words(study, transcripts),
        "advice": [asdict(finding) for finding in advise(study)],
    }


def seat_figures(study: Study, seat: int) -> dict[str, Any]:
    """Levels are with privacy on."""
    plan, on, name = study.plan, study.on, study.plan.layout.seat_names[seat]
    talking = [(turn.start_s, turn.end_s) for turn in plan.turns]
    own = [(turn.start_s, turn.end_s) for turn in plan.turns if turn.seat == name]
    limits = plan.layout.limits
    return {
        "road_dba": _level(on.mean_dba(on.noise, seat, [(0, plan.seconds)])),
        "playback_dba": _level(on.mean_dba(on.playback, seat, talking)),
        "loudest_second_dba": _level(on.loudest_second_dba(seat)),
        "cap_dba": limits.driver_dba if plan.layout.seats[seat].driver else limits.passenger_dba,
        "status_after_turns": dict(Counter(study.told(name, span).privacy for span in own)),
    }


def _extreme(links: list[Link], sign: int) -> dict[str, float] | None:
    """The mean of the worst link."""
    if not links:
        return None
    return {key: round(sign * max(sign * link.sii(on) for link in links), 3) for key, on in _SWITCH.items()}


def _link(study: Study, link: Link) -> dict[str, Any]:
    names = study.plan.layout.seat_names
    levels_dba = study.on.levels_dba(link.talker, link.listener, link.spans)
    return {
        "talker": names[link.talker],
        "listener": names[link.listener],
        "wish": link.wish,
        "aim": link.worst().aim,
        **{
            key: {
                "sii": round(link.sii(on), 3),
                "worst_sii": round(link.worst(on).score(on).judged_sii, 3),
                "verdict": link.verdict(on),
            }
            for key, on in _SWITCH.items()
        },
        **dict(
            zip(("voice_dba", "relay_dba", "masker_dba", "road_dba"), map(_level, levels_dba), strict=True)
        ),
        "turns": [
            {
                "from_s": round(stretch.span[0], 2),
                "until_s": round(stretch.span[1], 2),
                "sii": {key: round(stretch.score(on).mean_sii, 3) for key, on in _SWITCH.items()},
                "worst_sii": {key: round(stretch.score(on).judged_sii, 3) for key, on in _SWITCH.items()},
            }
            for stretch in link.stretches
        ],
    }


def _words(study: Study, transcripts: list[Transcript]) -> dict[str, Any]:
    def summed(wish: Wish) -> dict[str, Any] | None:
        counts = {key: total(transcripts, wish, on) for key, on in _SWITCH.items()}
        if not counts["on"].spoken:
            return None
        return {"spoken": counts["on"].spoken} | {
            key: {"recovered": round(count.recovered, 3), "error_rate": round(count.error_rate, 3)}
            for key, count in counts.items()
        }

    names = study.plan.layout.seat_names
    turns = [
        {
            "from_s": round(each.span[0], 2),
            "talker": names[each.link.talker],
            "listener": names[each.link.listener],
            "wish": each.link.wish,
            "said": each.said,
            "heard": {key: each.heard[on] for key, on in _SWITCH.items()},
        }
        for each in transcripts
    ]
    return {"outsiders": summed("hidden"), "partners": summed("shared"), "turns": turns}


def _level(dba: float) -> float | None:
    return round(dba, 1) if dba > INAUDIBLE_DBA else None

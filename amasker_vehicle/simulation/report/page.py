"""Fills the report's templates. They escape every value, so users' names stay text."""

import base64
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from ...engine.verdict import PARTIAL_SII
from ..study.advice import GRADE_WORDS, GRADES, answers, weak_links
from ..study.ears import WINDOW_S
from ..study.links import CLEAR_SII
from ..study.plan import Plan
from ..study.rides import Study
from . import charts, sound
from .drawing import draw_cabin
from .happenings import happenings

_TEMPLATES = Path(__file__).with_name("templates")
_PEAK = 0.85
_WISHES_SHOWN_LAST_FIRST = ("open", "shared", "hidden")


def render(study: Study, figures: dict[str, Any]) -> str:
    plan, layout, gain = study.plan, study.plan.layout, _PEAK / study.peak_pa
    script = (_TEMPLATES / "players.js").read_text("utf-8")
    links = sorted(figures["links"], key=lambda link: _WISHES_SHOWN_LAST_FIRST.index(link["wish"]))
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # the encoder is slow, and lets go of the GIL
        audio = {
            switch: list(
                pool.map(partial(sound.audio_uri, rate_hz=ears.sound_rate_hz, gain=gain), ears.sound_pa)
            )
            for switch, ears in (("off", study.off), ("on", study.on))
        }
    weakest = next(iter(weak_links(study)), None)
    return _template("report.html").render(
        figures=figures,
        plan=plan,
        layout=layout,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        answers=answers(study),
        weak_links=weak_links(study),
        grades=GRADES,
        grade_words=GRADE_WORDS,
        bounds={"partial": PARTIAL_SII, "clear": CLEAR_SII},
        cells={(link["talker"], link["listener"]): link for link in links},
        talkers=[name for name in layout.seat_names if any(turn.seat == name for turn in plan.turns)],
        zones=list(dict.fromkeys(seat.zone for seat in layout.seats)),
        weakest=weakest,
        audio=audio,
        drawing=draw_cabin(layout, plan.cabin.interior.partition, weakest),
        happenings=happenings(plan),
        time_ticks=charts.time_ticks(plan.seconds),
        speed=charts.speed_chart(study),
        spectrogram={"hz": sound.SPECTROGRAM_HZ, "db": sound.SPECTROGRAM_DB, "colours": sound.COLOURS},
        seats=[_seat(study, seat, figures["seats"][name]) for seat, name in enumerate(layout.seat_names)],
    )


def render_comparison(plans: dict[str, Plan], figures: dict[str, Any]) -> str:
    return _template("comparison.html").render(
        figures=figures,
        layouts={label: plan.layout for label, plan in plans.items()},
        drawings={
            label: draw_cabin(p.layout, p.cabin.interior.partition, None) for label, p in plans.items()
        },
    )


def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(
        name, globals={"release": version("amasker-vehicle"), "window_s": WINDOW_S}
    )


def _seat(study: Study, seat: int, figures: dict[str, Any]) -> dict[str, Any]:
    rides = {"off": study.off, "on": study.on}
    hidden = [link for link in study.links if link.talker == seat and link.wish == "hidden"]
    return figures | {
        "number": seat,
        "aims": sorted({stretch.aim for link in hidden for stretch in link.stretches}),
        "switches": study.plan.switches.at(0).seats[seat],
        "seat": study.plan.layout.seats[seat],
        "sii": charts.sii_chart(study, seat),
        "levels": charts.level_chart(study, seat, figures["cap_dba"]),
        "pictures": {
            key: sound.spectrogram_uri(e.sound_pa[seat], e.sound_rate_hz) for key, e in rides.items()
        },
    }

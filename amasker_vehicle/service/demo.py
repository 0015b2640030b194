"""`demo --serve`: the real service on the simulated car, with nothing kept afterwards."""

import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

from ..audio.cue import load_cue
from ..audio.sounds import load_textures
from ..control.tcp import Tcp
from ..layout.model import Layout
from ..simulation.cabin import Cabin, exact_calibration
from ..simulation.device import open_simulated_car
from ..simulation.live_head_unit import LiveHeadUnit, parse_playlist, with_inputs_for
from .service import run_service
from .settings import Settings
from .simulator import Simulator


def serve_demo(layout: Layout, port: int, open_browser: bool, play: Sequence[str]) -> None:
    tcp = Tcp.parse(str(port))
    playlist = parse_playlist(play)
    layout = with_inputs_for(layout, playlist)
    cue, textures = load_cue(layout), load_textures(layout)
    car = open_simulated_car(layout, talking=True)
    head_unit = LiveHeadUnit(car, playlist) if playlist else None
    simulator = Simulator(car, head_unit)
    with tempfile.TemporaryDirectory(prefix="amasker-vehicle-") as folder:
        run_service(
            Settings(layout, exact_calibration(Cabin(layout)), cue=cue, textures=textures),
            head_unit or car,
            simulator,
            socket=Path(folder, "control.sock"),
            state=Path(folder),
            tcp=tcp,
            simulator=simulator.endpoints(),
            on_page=_browse if open_browser else None,
        )


def _browse(url: str) -> None:
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # some browsers block

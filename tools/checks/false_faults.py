"""Rides each shipped layout as `demo --serve` does, with the rear private, and lists what goes wrong."""

from collections import Counter
from dataclasses import replace

from amasker_vehicle.engine.controls import Controls
from amasker_vehicle.engine.engine import Engine
from amasker_vehicle.layout.geometry import seat_rows
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.resources import resource
from amasker_vehicle.simulation.cabin import Cabin, exact_calibration
from amasker_vehicle.simulation.device import CRUISING_KPH, TalkingCar
from amasker_vehicle.simulation.script import conversation
from amasker_vehicle.simulation.speech import raised_by_db
from tools.command_line import argument_parser

JOB_PERIODS = 12


def reasons_in_a_ride(name: str, minutes: float) -> Counter[str]:
    """How often each reason came up. Nothing is wrong with the car, and nobody shouts."""
    layout = load_layout(name)
    cabin, controls = Cabin(layout), Controls.from_layout(layout)
    seats = tuple(
        replace(s, private=row > 0) for s, row in zip(controls.seats, seat_rows(layout), strict=True)
    )
    turns = conversation(list(layout.seat_names), dba=60 + raised_by_db(CRUISING_KPH))
    car, engine = TalkingCar(cabin.occupied(), turns, CRUISING_KPH), Engine(layout, exact_calibration(cabin))
    controls, found, standing = replace(controls, seats=seats), Counter[str](), set[str]()
    results: dict[int, list[object]] = {}
    for period in range(round(60 * minutes * layout.audio.rate / layout.audio.period_frames)):
        car.write(engine.process(car.read(), controls, results.pop(period, ())))
        if jobs := engine.take_jobs():
            results[period + JOB_PERIODS] = [job() for job in jobs]
        if period % JOB_PERIODS == 0:
            now = {reason.code for reason in engine.report().obstacles if reason}
            found.update(now - standing)
            standing = now
    return found


def main() -> None:
    parser = argument_parser()
    parser.add_argument(
        "layouts", nargs="*", default=sorted(p.stem for p in resource("zones").glob("*.toml"))
    )
    parser.add_argument("--minutes", type=float, default=10)
    arguments, failed = parser.parse_args(), False
    for name in arguments.layouts:
        found = reasons_in_a_ride(name, arguments.minutes)
        print(f"{name}: {dict(found) or 'nothing'}", flush=True)
        failed |= bool(found)
    raise SystemExit(failed)


if __name__ == "__main__":
    main()

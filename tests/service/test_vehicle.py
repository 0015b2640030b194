import http.client
import json
import re
import time
from contextlib import closing

import can
import numpy as np
import pytest

from amasker_vehicle.control.tokens import Tokens
from amasker_vehicle.engine.plan.road import MEMORY_SHAPE
from amasker_vehicle.engine.timing import NOISE_MEMORY_S
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.resources import resource
from amasker_vehicle.service.control_thread import ControlThread
from amasker_vehicle.service.road_memory import RoadMemory
from amasker_vehicle.service.vehicle_links import open_vehicle_link
from amasker_vehicle.simulation.car import SimulatedCar

from .conftest import eventually

VEHICLE = """
[vehicle]
dbc = "amasker"
map = "amasker"
interface = "virtual"
channel = "service-tests"
buttons = [
    { signal = "BUTTONS.REAR_LEFT", action = "privacy", seat = "rear_left" },
    { signal = "BUTTONS.FRONT_LEFT", action = "focus", seat = "driver", latching = true },
    { signal = "BUTTONS.MUTE", action = "mute" },
    { signal = "BUTTONS.RESET", action = "reset" },
]
"""
DRIVE_AT_50, REVERSE_AT_5 = "100#88130300", "100#F4010100"
DOORS_SHUT, A_DOOR_OPEN = "200#000000000000", "200#020000000000"


def layout_file(folder, vehicle=VEHICLE):
    path = folder / "car.toml"
    path.write_text((resource("zones") / "pi.toml").read_text() + vehicle)
    return path


def test_a_log_steers_the_service_on_audio_time(start_service, tmp_path):
    frames = {0: "400#00", 0.01: DRIVE_AT_50, 0.1: "400#05", 0.12: "400#01", 0.2: REVERSE_AT_5}
    frames |= {0.3: "400#11", 0.4: "400#21"}
    (tmp_path / "drive.log").write_text("".join(f"({100 + s:.6f}) can0 {f}\n" for s, f in frames.items()))
    service = start_service("--can-log", tmp_path / "drive.log", layout=layout_file(tmp_path))

    def after(seconds):
        service.play(seconds)
        return service.status()

    status = after(0.08)
    assert (status["vehicle"]["speed_kph"], status["vehicle"]["reversing"]) == (50, False)
    assert status["vehicle"]["fan_percent"] is None
    assert status["health"]["can"]["signals"]["speed"]["fresh"]
    assert not status["seats"]["rear_left"]["private"]
    status = after(0.1)
    assert status["seats"]["rear_left"]["private"] and status["seats"]["driver"]["focus"]
    status = after(0.1)
    assert status["vehicle"]["reversing"]
    assert "revers" in status["seats"]["rear_left"]["reason"]  # so the engine has been told
    assert after(0.1)["muted"]
    status = after(0.1)
    assert not (status["muted"] or status["seats"]["rear_left"]["private"])
    status = after(status["health"]["can"]["signals"]["speed"]["limit_s"])
    assert status["vehicle"]["speed_kph"] is None


def test_a_chauffeurs_buttons_work_over_can(start_service, tmp_path):
    buttons = """vehicle.buttons=[
        {signal = "BUTTONS.REAR_LEFT", action = "privacy", zone = "rear"},
        {signal = "BUTTONS.MUTE", action = "intercom", seat = "rear_left", fresh_s = 0.2},
        {signal = "BUTTONS.RESET", action = "preset", preset = "all-off"},
    ]"""
    frames = {0: "00", 0.01: "04", 0.1: "10", 0.2: "00", 0.3: "10", 0.6: "20"}  # none from 0.3 to 0.6 s
    (tmp_path / "drive.log").write_text("".join(f"({s:.6f}) can0 400#{f}\n" for s, f in frames.items()))
    options = ("--can-log", tmp_path / "drive.log", "--set", buttons)
    service, seen = start_service(*options, layout=layout_file(tmp_path)), []
    for seconds in (0.06, 0.1, 0.1, 0.1, 0.2, 0.1):
        service.play(seconds)
        seats = service.status()["seats"]
        seen.append((sum(seat["private"] for seat in seats.values()), seats["rear_left"]["intercom"]))
    assert seen == [(2, False), (2, True), (2, False), (2, True), (2, False), (0, False)]


def test_a_seat_that_was_marked_empty_counts_as_taken_once_a_door_has_opened(start_service, tmp_path):
    frames = {0: DOORS_SHUT, 0.2: A_DOOR_OPEN, 0.3: DOORS_SHUT}
    (tmp_path / "drive.log").write_text("".join(f"({100 + s:.6f}) can0 {f}\n" for s, f in frames.items()))
    service = start_service("--can-log", tmp_path / "drive.log", layout=layout_file(tmp_path))
    service.ask("PATCH", "/v1/seats/passenger", {"occupied": False})
    service.play(0.1)
    assert not service.status()["seats"]["passenger"]["occupied"]
    service.play(0.3)
    eventually(lambda: service.status()["seats"]["passenger"]["occupied"])


def test_each_ride_adds_to_what_is_known_of_the_cars_noise(start_service, tmp_path, cabin):
    memory, earlier = RoadMemory(tmp_path / "state", MEMORY_SHAPE), np.zeros(MEMORY_SHAPE)
    earlier[:, 0, 0, 12] = -40, 30  # at 120 km/h
    (tmp_path / "state").mkdir()
    memory.save(earlier)
    (tmp_path / "drive.log").write_text("".join(f"({n / 10}) can0 {DRIVE_AT_50}\n" for n in range(60)))
    service = start_service("--can-log", tmp_path / "drive.log", layout=layout_file(tmp_path))
    service.play(NOISE_MEMORY_S + 0.5, SimulatedCar(cabin, speed_kph=50))
    service.process.terminate()
    assert service.process.wait(60) == 0
    seen_s = memory.load()[1, 0, 0]
    assert np.flatnonzero(seen_s).tolist() == [5, 12]


@pytest.mark.parametrize("content", ["", '{"version":1,"offsets_db":[1],"seen_s":[2]}'])
def test_a_damaged_memory_of_the_noise_is_learned_afresh(tmp_path, caplog, content):
    (tmp_path / "road.json").write_text(content)
    assert not RoadMemory(tmp_path, MEMORY_SHAPE).load().any()
    assert "learned afresh" in caplog.text


def test_a_wrong_signal_leaves_the_service_playing_and_is_shown(start_service, tmp_path, cli):
    service = start_service(layout=layout_file(tmp_path, VEHICLE.replace("BUTTONS.MUTE", "BUTTONS.MUET")))
    assert "MUET" in eventually(lambda: service.status()["warnings"])[0]
    service.play(0.02)
    assert service.status()["health"]["not_playing"] is None
    assert "warning: a signal of the car goes unnoticed" in cli("status", "--socket", service.socket).stdout


def test_a_live_bus_gives_state_and_buttons_beside_a_wrong_signal(tmp_path):
    layout = load_layout(layout_file(tmp_path), ["vehicle.signals.speed=MOTION.SPED"])
    link, presses = open_vehicle_link(layout, None), []
    with ControlThread() as thread, can.Bus("service-tests", "virtual") as bus:
        thread.start(link.listen(presses.append, on_loaded=lambda: None))
        eventually(lambda: link.health() and link.health()["problem"] is None)
        for frame in ("400#00", "400#10", REVERSE_AT_5):
            number, data = frame.split("#")
            bus.send(
                can.Message(arbitration_id=int(number, 16), is_extended_id=False, data=bytes.fromhex(data))
            )
        eventually(lambda: link.state.reversing and presses[-1].action == "mute")


def tokens_file(folder, entries):
    (folder / "tokens.toml").write_text(f"version = 1\ntokens = [{entries}]")
    (folder / "tokens.toml").chmod(0o600)
    return folder / "tokens.toml"


def test_reported_signals_steer_the_service_and_need_a_right_of_their_own(start_service, tmp_path):
    car, cabin, seat = "c" * 20, "a" * 20, "s" * 20
    entries = (
        f'{{token = "{car}", vehicle = true}}, {{token = "{cabin}"}}, {{token = "{seat}", seat = "driver"}}'
    )
    service = start_service(
        "--set", "vehicle.map=vss", "--http", "0", "--tokens", tokens_file(tmp_path, entries)
    )
    port = int(eventually(lambda: re.search(r"the page is at http://\S+:(\d+)", service.log))[1])

    def put(token, path, body):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("PUT", path, json.dumps(body), {"Authorization": f"Bearer {token}"})
            return connection.getresponse().status

    gear = "Vehicle.Powertrain.Transmission.SelectedGear"
    reverse = {"signals": {gear: -1, "Vehicle.Speed": 4}}
    assert [put(token, "/v1/vehicle", reverse) for token in ("", cabin, seat)] == [401, 403, 403]
    assert put(car, "/v1/mute", {"muted": True}) == 403
    assert put(car, "/v1/vehicle", {"signals": {gear: [-1]}}) == 400
    assert service.status()["vehicle"]["reversing"] is None

    service.ask("PATCH", "/v1/seats/rear_left", {"private": True})
    assert put(car, "/v1/vehicle", reverse) == 200
    service.play(0.04)
    assert "revers" in service.status()["seats"]["rear_left"]["reason"]
    receipt = service.ask("PUT", "/v1/vehicle", {"signals": {gear: 1, "Vehicle.Sped": 4}})
    assert receipt == {"ignored": {"Vehicle.Sped": "is not mapped"}}
    assert service.status()["vehicle"]["reversing"] is False


def test_on_a_pipe_reported_signals_age_with_the_audio_and_not_the_wall_clock(start_service):
    service = start_service("--set", "vehicle.map=vss", "--set", "vehicle.signals.speed.fresh_s=0.1")
    service.play(0.2)
    service.ask("PUT", "/v1/vehicle", {"signals": {"Vehicle.Speed": 50}})
    time.sleep(0.3)
    service.play(0.06)
    assert service.status()["vehicle"]["speed_kph"] == 50
    service.play(0.08)
    assert service.status()["vehicle"]["speed_kph"] is None


def test_no_seats_token_may_report_for_the_car(tmp_path):
    path = tokens_file(tmp_path, f'{{token = "{"t" * 20}", seat = "driver", vehicle = true}}')
    with pytest.raises(InputError, match="leave out `seat`"):
        Tokens.load(path, load_layout("pi"))

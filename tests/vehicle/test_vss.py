import asyncio
import contextlib
import shutil
import subprocess

import grpc
import pytest

from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.vehicle import feed as feed_module
from amasker_vehicle.vehicle import kuksa
from amasker_vehicle.vehicle.decoder import Decoder
from amasker_vehicle.vehicle.feed import LiveFeed

from .bench import SHIPPED, frame, state_after, vehicle
from .broker import Broker
from .test_live import until

SPEED, GEAR = "Vehicle.Speed", "Vehicle.Powertrain.Transmission.SelectedGear"
DOOR, SEAT = "Vehicle.Cabin.Door.Row1.DriverSide", "Vehicle.Cabin.Seat.Row2.DriverSide.OccupancyStatus"
HEAD = "Vehicle.Occupant.Row1.DriverSide.HeadPosition"


def state_from(decoder, values, now_s=0.0, sender="car"):
    assert decoder.take_values(values, now_s, sender) == {}
    return decoder.state(now_s)


def test_the_shipped_map_gives_the_same_state_as_a_bus():
    state = state_from(
        Decoder(vehicle(f'map = "vss"\nsignals.seat.rear_left = "{SEAT}"')),
        {
            SPEED: -5.5,
            GEAR: -1,
            SEAT: "EMPTY",
            f"{DOOR}.IsOpen": False,
            f"{DOOR}.Window.Position": 20,
            "Vehicle.Cabin.Sunroof.Position": -100,
            "Vehicle.Cabin.HVAC.Station.Row1.Driver.FanSpeed": 40,
        },
    )
    assert (state.speed_kph, state.reversing, state.fan_percent) == (5.5, True, 40)
    known = {key: flag for key, flag in state.openings.items() if flag is not None}
    assert known == {"sunroof": True, "door.row1_driver_side": False, "window.row1_driver_side": True}
    assert state.occupied == {"rear_left": False}


@pytest.mark.parametrize(
    ("signal", "sent", "expected"),
    [
        ('gear = "Vehicle.A"', 127, {"reversing": False}),
        ('gear = {signal = "Vehicle.A", values = {2 = true}, otherwise = false}', 2.0, {"reversing": True}),
        ('warning_chime = {signal = "Vehicle.A", values = {Alarm = true}}', "ALARM", {"warning_chime": True}),
        ('speed = {signal = "Vehicle.A", unit = "m/s"}', 10, {"speed_kph": 36}),
        ('speed = {signal = "Vehicle.A", not_available = [255]}', 255.0, {}),
        ('speed = "Vehicle.A"', float("nan"), {}),
        ('speed = "Vehicle.A"', 1e308, {}),
        ('seat.a = "Vehicle.A"', "UNKNOWN", {"occupied": {"a": None}}),
    ],
)
def test_units_tables_and_unavailable_values(signal, sent, expected):
    assert state_from(Decoder(vehicle(f"signals.{signal}")), {"Vehicle.A": sent}) == VehicleState(**expected)


def test_a_value_of_the_wrong_type_is_unknown_and_leaves_the_others():
    decoder = Decoder(vehicle('map = "vss"'))
    state_from(decoder, {SPEED: 50})
    ignored = decoder.take_values({SPEED: True, GEAR: -1, "Vehicle.Sped": 1}, 0, "car")
    assert ignored == {SPEED: "must be a number, not True", "Vehicle.Sped": "is not mapped"}
    assert (decoder.state(0).speed_kph, decoder.state(0).reversing) == (None, True)


def test_a_gear_that_is_sent_once_lasts_while_its_sender_is_heard_and_no_longer():
    decoder = Decoder(vehicle('map = "vss"'))
    state_from(decoder, {GEAR: -1})
    assert all(state_from(decoder, {SPEED: 3}, now_s).reversing for now_s in range(1, 11))
    state = state_from(decoder, {f"{DOOR}.IsOpen": True}, 12, sender="another")
    assert (state.speed_kph, state.reversing) == (None, True)
    assert state_from(decoder, {f"{DOOR}.IsOpen": True}, 13.1, sender="another").reversing is None


def test_a_head_is_placed_between_the_ears_in_the_layouts_axes_while_it_is_fresh_and_near_its_seat():
    settings = ["vehicle.dbc=amasker", "vehicle.map=amasker", f"vehicle.signals.head.Driver={HEAD}"]
    x, y, z = load_layout("sedan").seats[0].head
    layout = load_layout("sedan", [*settings, f"vehicle.rear_axle=[{x - 1.5}, {y - 0.4}, {z - 0.9}]"])
    decoder = Decoder(layout.vehicle, layout.seats)
    assert state_after(decoder, frame("MOTION", SPEED=50)).heads == {"driver": None}
    eyes = {f"{HEAD}.X": 1680, f"{HEAD}.Y": 400, f"{HEAD}.Z": 950}
    state = state_from(decoder, eyes)
    assert state.speed_kph == 50
    assert state.heads["driver"] == pytest.approx((x + 0.1, y, z + 0.05))
    turned_left = state_from(decoder, {f"{HEAD}.Yaw": 90.0}, 0.4)
    assert turned_left.heads["driver"] == pytest.approx((x + 0.18, y - 0.08, z + 0.05))
    assert turned_left.head_yaws_deg == {"driver": 90}
    assert decoder.state(0.6).heads == {"driver": None}
    assert state_from(decoder, dict.fromkeys(eyes, 0), 1).heads == {"driver": None}


def test_a_seat_s_slide_is_in_metres_forward_of_where_it_was_calibrated():
    position = "Vehicle.Cabin.Seat.Row1.DriverSide.Position"
    mapping = f'vehicle.signals.slide.driver={{signal="{position}", scale=-1, offset=140}}'
    decoder = Decoder(load_layout("sedan", [mapping]).vehicle)
    assert decoder.state(0).slides_m == {"driver": None}
    assert state_from(decoder, {position: 200}).slides_m == {"driver": -0.06}
    assert state_from(decoder, {position: 65535}, 1).slides_m == {"driver": None}


def test_a_button_may_be_a_vss_signal():
    decoder = Decoder(vehicle(SHIPPED + 'buttons = [{signal = "Vehicle.Cabin.Quiet", action = "mute"}]'))
    for pressed in (False, True, True, False):
        state_from(decoder, {"Vehicle.Cabin.Quiet": pressed})
    assert [event.action for event in decoder.take_buttons()] == ["mute"]


@contextlib.asynccontextmanager
async def following(broker, settings="", folder=None, credentials=None):
    await broker.start(credentials)
    signals = f'speed = {{signal = "{SPEED}", fresh_s = 60}}\ngear = {{signal = "{GEAR}", fresh_s = 60}}'
    table = vehicle(f"[signals]\n{signals}\n[kuksa]\nport = {broker.port}\n{settings}", folder)
    feed = LiveFeed(table, lambda _: None, print)
    task = asyncio.create_task(feed.run())
    try:
        yield feed
        assert not task.done()
    finally:
        task.cancel()
        await asyncio.wait([task])
        await broker.stop()


def problem(feed):
    return feed.health()["problem"] or ""


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(feed_module, "RETRY_S", 0.02)


@pytest.mark.parametrize("api", ["v1", "v2"])
def test_a_broker_gives_the_state_but_not_what_it_has_kept_from_long_ago(api):
    async def ride():
        broker = Broker([SPEED, GEAR], api)
        broker.publish(SPEED, 80.0, age_s=3600)
        broker.publish(GEAR, -1)
        async with following(broker) as feed:
            await until(lambda: feed.state.reversing)
            assert (feed.state.speed_kph, problem(feed)) == (None, "")
            for sent in (0.0, 12.5, None):
                broker.publish(SPEED, sent, age_s=3600)  # the provider's clock is behind
                await until(lambda sent=sent: feed.state.speed_kph == sent)

    asyncio.run(ride())


@pytest.mark.parametrize("api", ["v1", "v2"])
def test_a_path_that_the_broker_lacks_leaves_reverse_gear_heard(api):
    async def ride():
        broker = Broker([GEAR], api)
        broker.publish(GEAR, -1)
        async with following(broker) as feed:
            await until(lambda: feed.state.reversing)
            assert problem(feed) == f"the broker does not give {SPEED}"

    asyncio.run(ride())


def test_a_broker_that_restarts_or_falls_silent_is_followed_again(monkeypatch):
    monkeypatch.setattr(kuksa, "SILENCE_S", 0.3)

    async def ride():
        broker = Broker([SPEED, GEAR])
        async with following(broker) as feed:
            await until(lambda: not problem(feed))
            await broker.stop()
            await until(lambda: problem(feed))
            broker.publish(SPEED, 30.0)
            await broker.start()
            await until(lambda: feed.state.speed_kph == 30 and not problem(feed))
            broker.queues.clear()
            broker.publish(SPEED, 40.0)
            await until(lambda: feed.state.speed_kph == 40)

    asyncio.run(ride())


@pytest.mark.skipif(not shutil.which("openssl"), reason="the certificate is made with openssl")
def test_tls_and_a_token_that_is_read_again_at_each_try(tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=Server -keyout key.pem -out ca.pem"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    pair = (tmp_path / "key.pem").read_bytes(), (tmp_path / "ca.pem").read_bytes()
    settings = 'token_file = "token"\nca_file = "ca.pem"\ntls_server_name = "Server"'
    (tmp_path / "token").write_text("expired\n")

    async def ride():
        broker = Broker([SPEED, GEAR], token="new")
        broker.publish(SPEED, 30.0)
        async with following(broker, settings, tmp_path, grpc.ssl_server_credentials([pair])) as feed:
            await until(lambda: "Invalid auth token" in problem(feed))
            (tmp_path / "token").write_text("new\r\n")
            await until(lambda: feed.state.speed_kph == 30)

    asyncio.run(ride())

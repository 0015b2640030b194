import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.vehicle import Vehicle
from amasker_vehicle.vehicle.decoder import Decoder

from .bench import SHIPPED, raw_frame, state_after, vehicle


@pytest.mark.parametrize("make", ["toyota", "hyundai", "ford", "tesla", "amasker", "vss"])
def test_shipped_maps_give_speed_gear_and_doors_and_believe_no_seat_sensor(make):
    table = vehicle(f'dbc = "car.dbc"\nmap = "{make}"')
    assert {"speed", "gear", "door.row2_passenger_side"} <= set(table.signals.by_key())
    assert table.seat_references == ()


def test_a_layout_adds_to_changes_and_removes_from_its_map():
    table = vehicle(
        SHIPPED
        + """
        buttons = [{signal = "BUTTONS.REAR_RIGHT", action = "focus", seat = "rear_right"}]
        [signals]
        speed.fresh_s = 5
        gear = "OTHER.GEAR"
        door.row1_driver_side = false
        warning_chime = false
        seat.rear_left = "SEATS.REAR_LEFT"
        """
    )
    signals = table.signals.by_key()
    assert (signals["speed"].signal, signals["speed"].fresh_s) == ("MOTION.SPEED", 5)
    assert signals["gear"].signal == "OTHER.GEAR"
    assert "door.row2_driver_side" in signals
    assert not {"door.row1_driver_side", "warning_chime.0"} & set(signals)
    assert table.seat_references == ("rear_left", "rear_right")
    assert Vehicle.model_validate(table.model_dump(mode="json")) == table


def test_files_are_beside_the_layout_however_they_were_saved(tmp_path):
    (tmp_path / "mine.toml").write_text(
        'Version = 1\n[Signals]\nSpeed = "A.B"\n', "utf-8-sig", newline="\r\n"
    )
    table = vehicle('DBC = "car.dbc"\nMap = "mine.toml"\nSIGNALS.SPEED.unit = "mph"', tmp_path)
    assert table.dbc == str(tmp_path / "car.dbc")
    assert (table.signals.speed.signal, table.signals.speed.unit) == ("A.B", "mph")


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("map=toyta", "did you mean 'toyota'"),
        ("map=absent.toml", "absent.toml: cannot be read"),
        ("signals.sped=A.B", "did you mean 'speed'"),
        ("signals.speed=SPEED", "MESSAGE.SIGNAL"),
        ("signals.seat.boot=A.B", "unknown seat 'boot'"),
        ("signals.head.driver=A.B", "for VSS signals"),
        ("signals.head.driver=Vehicle.Occupant.HeadPosition", "`rear_axle` must"),
        ('signals.speed={signal="A.B", on_change=true}', "for VSS signals"),
        ("kuksa.port=55555", 'set map = "vss"'),
        ('buttons=[{signal="A.B", action="privacy"}]', "need a `seat`"),
    ],
)
def test_mistakes_are_named(setting, cause):
    with pytest.raises(InputError, match=cause):
        load_layout("sedan", ["vehicle.dbc=amasker", f"vehicle.{setting}"])


def test_a_mistake_in_a_map_names_the_map(tmp_path):
    (tmp_path / "mine.toml").write_text('version = 1\nsignals.speed = {signal = "A.B", fresh_s = 0}')
    with pytest.raises(InputError, match=r"mine\.toml: signals\.speed\.fresh_s is 0"):
        load_layout("sedan", ["vehicle.dbc=amasker", f"vehicle.map={tmp_path}/mine.toml"])


@pytest.mark.parametrize("name", ["ID257DIspeed.DI_vehicleSpeed", "ID257UIspeed.UIspeed_signed257"])
def test_teslas_speed_is_found_in_either_release_of_its_database(tmp_path, name):
    message, signal = name.split(".")
    (tmp_path / "a.dbc").write_text(
        f'BO_ 599 {message}: 8 X\n SG_ {signal} : 12|12@1+ (0.08,-40) [0|0] "kph" X'
    )
    decoder = Decoder(vehicle('dbc = "a.dbc"\nmap = "tesla"', tmp_path))
    assert not any("speed:" in fault and "fan" not in fault for fault in decoder.faults)
    assert state_after(decoder, raw_frame(0, 0x50, 0x46, id_=599)).speed_kph == 50
    assert state_after(decoder, raw_frame(0, 0xF0, 0xFF, id_=599)).speed_kph is None


@pytest.mark.parametrize(
    ("sent", "reversing"), [({1: 7}, True), ({2: 7}, True), ({1: 0, 2: 7}, True), ({1: 7, 2: 0}, False)]
)
def test_a_hyundais_gear_is_the_electric_one_where_the_car_sends_it(tmp_path, sent, reversing):
    (tmp_path / "a.dbc").write_text(
        'BO_ 1 LVR12: 1 X\n SG_ CF_Lvr_Gear : 0|4@1+ (1,0) [0|0] "" X\nVAL_ 1 CF_Lvr_Gear 7 "R" 0 "P";\n'
        'BO_ 2 ELECT_GEAR: 1 X\n SG_ Elect_Gear_Shifter : 0|4@1+ (1,0) [0|0] "" X\n'
        'VAL_ 2 Elect_Gear_Shifter 7 "R" 0 "P";'
    )
    decoder = Decoder(vehicle('dbc = "a.dbc"\nmap = "hyundai"', tmp_path))
    assert (
        state_after(decoder, *(raw_frame(raw, id_=id_) for id_, raw in sent.items())).reversing is reversing
    )
    assert decoder.freshness(0)["gear"]["fresh"]

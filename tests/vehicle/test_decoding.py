import random

import can
import cantools
import pytest

from amasker_vehicle.engine.controls import ButtonEvent, VehicleState
from amasker_vehicle.errors import InputError
from amasker_vehicle.vehicle.can_signal import Bits
from amasker_vehicle.vehicle.decoder import Decoder

from .bench import DBC, SHIPPED, decoder_for, frame, one_signal, raw_frame, state_after, vehicle


def test_the_shipped_map_gives_the_whole_state():
    seats = """[signals.seat]
    rear_left = "SEATS.REAR_LEFT"
    rear_right = "SEATS.REAR_RIGHT"
    x = "SEATS.FRONT_LEFT"
    """
    state = state_after(
        Decoder(vehicle(SHIPPED + seats)),
        frame("MOTION", SPEED=53.1, GEAR="Reverse", CHIME=1),
        frame("BODY", FAN=40, WINDOW_REAR_LEFT=5, WINDOW_FRONT_LEFT="Not available", DOOR_FRONT_RIGHT=1),
        frame("SEATS", REAR_LEFT="Occupied", REAR_RIGHT="Empty", FRONT_LEFT="Fault"),
    )
    assert (state.speed_kph, state.fan_percent, state.reversing, state.warning_chime) == (
        53.1,
        40,
        True,
        True,
    )
    assert {key: flag for key, flag in state.openings.items() if flag is not False} == {
        "window.row2_driver_side": True,
        "window.row1_driver_side": None,
        "door.row1_passenger_side": True,
    }
    assert state.occupied == {"rear_left": True, "rear_right": False, "x": None}


def test_each_signal_goes_stale_at_its_own_limit_and_recovers():
    decoder = Decoder(vehicle(SHIPPED + "signals.fan_speed.fresh_s = 10"))
    first = state_after(decoder, frame("MOTION", SPEED=50, GEAR="Drive"), frame("BODY", FAN=20))
    assert decoder.state(1.4) is first
    assert (decoder.state(1.6).speed_kph, decoder.state(1.6).reversing) == (None, False)
    assert (decoder.state(9).reversing, decoder.state(9).fan_percent) == (None, 20)
    assert decoder.state(11).fan_percent is None
    decoder.take([frame("MOTION", SPEED=50)], 12)
    assert decoder.state(12).speed_kph == 50


def test_odd_frames_change_nothing_and_keep_nothing_fresh():
    decoder = Decoder(vehicle())
    before = state_after(decoder, frame("MOTION", SPEED=50))
    for odd in (
        raw_frame(9, id_=256),
        raw_frame(id_=256),
        raw_frame(9, 9, 9, 9, id_=256, extended=True),
        raw_frame(9, 9, 9, 9, id_=257),
        can.Message(arbitration_id=256, is_extended_id=False, is_error_frame=True, data=b"\x09" * 8),
        can.Message(arbitration_id=256, is_extended_id=False, is_remote_frame=True, dlc=4),
    ):
        decoder.take([odd], 1.0)
    assert decoder.state(1.0) is before
    assert decoder.state(1.6).speed_kph is None


def test_a_short_frame_gives_the_signals_that_it_holds():
    state = state_after(Decoder(vehicle()), raw_frame(0x88, 0x13, id_=256))
    assert (state.speed_kph, state.reversing) == (50, None)


def test_fd_extended_and_multiplexed_frames(tmp_path):
    body = """BO_ 2147483905 M: 64 X
 SG_ PAGE M : 0|8@1+ (1,0) [0|0] "" X
 SG_ SPEED m1 : 487|16@0- (0.1,0) [0|0] "KPH" X
 SG_ OTHER m2 : 487|16@0+ (1,0) [0|0] "" X"""
    decoder = decoder_for(tmp_path, body, 'speed = "M.SPEED"')
    pages = [
        raw_frame(page, *[0] * 59, 0xFF, low, 0, 0, id_=257, extended=True)
        for page, low in ((1, 0x9C), (2, 0), (9, 0))
    ]
    assert state_after(decoder, *pages).speed_kph == 10


def test_a_multiplexer_whose_long_name_was_cut(tmp_path):
    cut = "P" * 32
    body = f"""BO_ 1 M: 2 X
 SG_ {cut} M : 0|8@1+ (1,0) [0|0] "" X
 SG_ SPEED m1 : 8|8@1+ (1,0) [0|0] "km/h" X
BA_DEF_ SG_ "SystemSignalLongSymbol" STRING ;
BA_ "SystemSignalLongSymbol" SG_ 1 {cut} "{cut}AGE";"""
    decoder = decoder_for(tmp_path, body, 'speed = "M.SPEED"')
    assert state_after(decoder, raw_frame(1, 30), raw_frame(2, 99)).speed_kph == 30


def test_extraction_agrees_with_decoding_the_whole_message():
    rng = random.Random(1)
    for _ in range(300):
        length, order = rng.randint(1, 24), rng.choice(["big_endian", "little_endian"])
        signal = cantools.database.Signal("S", rng.randrange(32), length, order, rng.random() < 0.5)
        message, data = cantools.database.Message(1, "M", 8, [signal]), rng.randbytes(8)
        bits = Bits(signal.start, length, order == "big_endian", signal.is_signed, is_float=False)
        assert bits.read(data) == message.decode(data)["S"]


@pytest.mark.parametrize(
    ("body", "signals", "raw", "expected"),
    [
        (one_signal(unit="MPH"), 'speed = "M.S"', 50, {"speed_kph": 80.47}),
        (one_signal(unit="m/s"), 'speed = "M.S"', 10, {"speed_kph": 36}),
        (one_signal(unit="km/h or MPH"), 'speed = {signal = "M.S", unit = "km/h"}', 7, {"speed_kph": 7}),
        (one_signal(unit="kph"), 'speed = {signal = "M.S", scale = 2, offset = 1}', 7, {"speed_kph": 15}),
        (one_signal(unit="kph"), 'speed = {signal = "M.S", not_available = [0xFF]}', 255, {}),
        (one_signal(unit="kph", names='255 "SPEED_SNA"'), 'speed = "M.S"', 255, {}),
        (one_signal(unit="kph", scaling="2,0"), 'speed = "M.S"', 255, {}),
        (one_signal(), 'fan_speed = {signal = "M.S", values = {0 = 0, 1 = 30}}', 1, {"fan_percent": 30}),
        (one_signal(), 'fan_speed = {signal = "M.S", values = {0 = 0, 1 = 30}}', 2, {}),
        (one_signal(names='0 "D" 16 "R"'), 'gear = "M.S"', 0, {"reversing": False}),
        (one_signal(names='0 "D" 16 "R"'), 'gear = "M.S"', 16, {"reversing": True}),
        (one_signal(names='0 "D" 16 "R"'), 'gear = "M.S"', 3, {}),
        (
            one_signal(),
            'gear = {signal = "M.S", values = {7 = true}, otherwise = false}',
            3,
            {"reversing": False},
        ),
        (one_signal(1, names='0 "Open" 1 "Closed"'), 'sunroof = "M.S"', 0, {"openings": {"sunroof": True}}),
        (
            one_signal(names='0 "SWITCH_SNA" 1 "SWITCH_OFF" 2 "SWITCH_ON"'),
            'seat.a = "M.S"',
            0,
            {"occupied": {"a": None}},
        ),
    ],
)
def test_units_tables_and_unavailable_values(tmp_path, body, signals, raw, expected):
    assert state_after(decoder_for(tmp_path, body, signals), raw_frame(raw)) == VehicleState(**expected)


@pytest.mark.parametrize(
    ("body", "signals", "cause"),
    [
        (one_signal(unit="km/h or MPH"), 'speed = "M.S"', "ambiguous.*km/h or MPH.*set `unit`"),
        (one_signal(), 'speed = "M.S"', "set `unit`"),
        (one_signal(unit="rpm"), 'fan_speed = "M.S"', "percentage"),
        (one_signal(), 'gear = "M.S"', "mean reverse"),
        (one_signal(), 'seat.a = "M.S"', "mean occupied"),
        (
            one_signal(1, names='0 "Occupied" 1 "Not_Occupied"'),
            'seat.a = "M.S"',
            "mean occupied.*Not_Occupied",
        ),
        (one_signal(names='1 "R"'), 'gear = {signal = "M.S", values = {Rev = true}}', "no value named 'Rev'"),
        (one_signal(2), 'gear = {signal = "M.S", values = {4 = true}}', "only 0 to 3"),
        (one_signal(), 'gear = {signal = "M.S", values = {4 = 2.5}}', "true or false"),
        (one_signal(), 'speed = "m.s"', "did you mean M.S"),
        ("", 'speed = "M.S"', "has no messages"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_cause(tmp_path, body, signals, cause):
    with pytest.raises(InputError, match=cause):
        decoder_for(tmp_path, body, signals)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig"])
def test_a_database_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = DBC.read_text().replace("percent open", "Öffnung")
    (tmp_path / "CAR.DBC").write_text(text, encoding, newline="\r\n")
    decoder = Decoder(vehicle('dbc = "CAR.DBC"\nmap = "amasker"', tmp_path))
    assert state_after(decoder, frame("MOTION", SPEED=12)).speed_kph == 12


def test_any_of_several_chimes_counts():
    decoder = Decoder(vehicle(SHIPPED + 'signals.warning_chime = ["MOTION.CHIME", "BUTTONS.MUTE"]'))
    assert state_after(decoder, frame("MOTION")).warning_chime is None
    assert state_after(decoder, frame("BUTTONS")).warning_chime is False
    assert state_after(decoder, frame("BUTTONS", MUTE=1)).warning_chime is True


def test_a_push_button_counts_once_a_press_and_not_when_stuck_from_the_start():
    button = 'buttons = [{signal = "BUTTONS.REAR_LEFT", action = "privacy", seat = "rear_left"}]'
    decoder = Decoder(vehicle(SHIPPED + button))
    for time_s, pressed in ((0, 1), (0.1, 1), (0.2, 0), (0.3, 1), (0.4, 1), (9, 1), (9.1, 0), (60, 1)):
        decoder.take([frame("BUTTONS", REAR_LEFT=pressed)], time_s)
    assert decoder.take_buttons() == [ButtonEvent("privacy", "rear_left", None)] * 2
    assert decoder.take_buttons() == []


def test_a_latching_switch_reports_its_position():
    decoder = Decoder(
        vehicle(SHIPPED + 'buttons = [{signal = "BUTTONS.MUTE", action = "mute", latching = true}]')
    )
    state_after(decoder, *(frame("BUTTONS", MUTE=position) for position in (1, 1, 0, 0)))
    assert [event.on for event in decoder.take_buttons()] == [True, False]


def test_a_batch_gives_the_same_state_as_its_frames_one_by_one():
    rng = random.Random(0)
    together, apart = Decoder(vehicle()), Decoder(vehicle())
    for time_s in range(100):
        frames = [
            raw_frame(*rng.randbytes(rng.randrange(8)), id_=rng.choice([256, 512, 7])) for _ in range(6)
        ]
        together.take(frames, time_s)
        for each in frames:
            apart.take([each], time_s)
        assert together.state(time_s) == apart.state(time_s)

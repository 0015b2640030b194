import random

import cantools
import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.vehicle.database import load_database
from amasker_vehicle.vehicle.decoder import Decoder
from amasker_vehicle.vehicle.search import find_candidates

from .bench import SHIPPED, decoder_for, frame, one_signal, raw_frame, state_after, vehicle

SPEED = one_signal(unit="km/h", names='255 "SNA"') + "\n"
OTHER = 'BO_ 2 OTHER: 8 X\n SG_ T : 0|8@1+ (1,0) [0|0] "km/h" X\n'


def speeds(decoder, *raws, **frame_settings):
    return [state_after(decoder, raw_frame(raw, **frame_settings)).speed_kph for raw in raws]


@pytest.mark.parametrize(
    "flaw",
    [
        'CM_ 1 "No keyword";',
        "CM_ SG_ 2 T;",
        'CM_ BO_ 1 "No semicolon"',
        'CM_ SG_ 1 S "No closing quote;',
        'CM_ SG_ 1 S "A 5" screen";',
        'CM_ "An example:\nBO_ 1 M: 8 X\n SG_ S : 8|8@1+ (9,9)\nVAL_ 1 S 50 \\"SNA\\"";',
        'BO_ 305419896 LONG: 1 X\n SG_ S : 8|8@1+ (2,0) [0|0] "" X',
        'BO_ nought BROKEN: 1 X\n SG_ S : 8|8@1+ (2,0) [0|0] "" X',
        'BO 3 TYPO: 1 X\n SG_ S : 8|8@1+ (2,0) [0|0] "" X',
        'BO_ 3 2017_5: 8 X\n SG_ 温度 : 0|8@1+ (1,0) [0|0] "°C" X\n SG_ U : 999|0@2* (,) X',
        'VAL_ 1 REMOVED 0 "No" 1 "Yes" ;',
        'VAL_ 2 T 0 "Off" 1 ;',
        'VAL_ 77 S 50 "SNA"',
        'BA_ "GenMsgCycleTime" BO_ 1 often;',
        'BA_ "Undefined" SG_ 9 GONE 3;',
        "<<<<<<< HEAD",
    ],
)
@pytest.mark.parametrize("arrangement", ["{speed}{other}{flaw}", "{other}{flaw}\n{speed}"])
def test_a_flaw_in_what_is_not_mapped_changes_nothing(tmp_path, flaw, arrangement):
    body = arrangement.format(speed=SPEED, other=OTHER, flaw=flaw)
    assert speeds(decoder_for(tmp_path, body, 'speed = "M.S"'), 50, 255) == [50, None]


@pytest.mark.parametrize(
    "body",
    [
        'BO_ 1 M : 8 X\n\tSG_ S: 0|8@1+(.5,+1.)[0|1E+400]"km/h" X\nVAL_ 1 S 0xFF "SNA"',
        'BO_ 0x1 M: 8\n SG_ S : 0 | 8 @ 1 + ( 5E-001 , 1e0 ) [|] "km/h"\nVAL_ 1 S\n 255.0 "SNA"\n;',
        'BO_ 1 M: 8 X\n// SG_ S : 8|8\n SG_ S : 0|8@1+ (0.5,1)\n "km/h"\nCM_ "";VAL_ 1 S 255 "SNA";',
        'BO_ 1 M: 8 X\n SG_ B : ?\n SG_ S : 0|8@1- (0.5,1) [0|0] "km/h" X\nVAL_ 1 S 255 "SNA" // -1',
        'BO_ 1 M 8 X\n SG_ S\xa0: 0|8@1+ (0.5,1) [0|0] "km/h" X\nVAL_ 1 S 254 "Init", 255 "SNA";',
    ],
)
def test_a_mapped_signal_may_be_spelt_oddly(tmp_path, body):
    assert speeds(decoder_for(tmp_path, body, 'speed = "M.S"'), 98, 255) == [50, None]


@pytest.mark.parametrize("name", ["车速", "4WD_speed", "Geschwindigkeit über Grund", "v.veh"])
def test_a_mapped_signal_may_have_any_name_and_a_long_id_without_the_flag(tmp_path, name):
    body = f'BO_ 305419896 底盘: 1 X\n SG_ {name} : 0|8@1+ (1,0) [0|0] "km/h" X'
    decoder = decoder_for(tmp_path, body, f'speed = "底盘.{name}"')
    assert speeds(decoder, 50, id_=305419896, extended=True) == [50]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (one_signal(scaling="0,01,0"), r"M\.S needs line 6.*\(0,01,0\)"),
        (one_signal(scaling="nan,0"), "needs line 6"),
        (one_signal(0), "fit in no CAN frame"),
        (one_signal(513), "fit in no CAN frame"),
        (one_signal(names='0 "Off" 255 '), "needs line 7.*pairs"),
        (one_signal() + one_signal(4), "defined twice"),
        (one_signal().replace(" S :", " S m1 :"), "multiplexed"),
        (one_signal() + "SG_MUL_VAL_ 1 S S 1-1;", "multiplexed"),
        (one_signal().replace("BO_ 1", "BO_ 1073741825"), "more than 29 bits"),
        (OTHER + one_signal().replace(" M:", " MOTOR:"), r"did you mean MOTOR\.S"),
        ('CM_ "IMPORT _common.dbc";', "no messages.*use the _generated.dbc"),
        ('CM_ "IMPORT _common.dbc";\n' + OTHER, "no signal 'M.S'.*use the _generated.dbc"),
    ],
)
def test_a_flaw_in_a_mapped_signal_is_named(tmp_path, body, cause):
    with pytest.raises(InputError, match=cause):
        decoder_for(tmp_path, body, 'speed = {signal = "M.S", unit = "km/h"}')


def test_a_misspelt_message_is_looked_for_in_the_whole_database(tmp_path):
    with pytest.raises(InputError, match=r"did you mean OTHER\.T"):
        decoder_for(tmp_path, one_signal() + OTHER, 'speed = "OTHRE.T"')


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "UTF-16"), ("cp1252", "saved as UTF-8")])
def test_an_encoding_that_hides_a_mapped_name_is_named(tmp_path, encoding, cause):
    (tmp_path / "a.dbc").write_text(one_signal(1).replace(" S ", " Tür "), encoding)
    with pytest.raises(InputError, match=cause):
        Decoder(vehicle('dbc = "a.dbc"\nsignals.door.a = "M.Tür"', tmp_path))


@pytest.mark.parametrize("wrong", ['"MOTION.SPED"', '"MOTION.GEAR"'])
def test_a_wrong_signal_leaves_reverse_gear_heard(wrong):
    decoder = Decoder(vehicle(f"{SHIPPED}signals.speed = {wrong}"))
    state = state_after(decoder, frame("MOTION", SPEED=5, GEAR="Reverse"))
    assert (state.speed_kph, state.reversing) == (None, True)
    assert len(decoder.faults) == 1 and "vehicle.signals.speed" in decoder.faults[0]


def test_the_search_passes_over_flawed_signals(tmp_path):
    (tmp_path / "a.dbc").write_text(SPEED + ' SG_ BAD : ?\nCM_ SG_ 1 S "Over ground";')
    (found,) = find_candidates(load_database(str(tmp_path / "a.dbc")), ["ground"]).values()
    assert [candidate.signal.name for candidate in found] == ["M.S"]


@pytest.mark.parametrize("form", ["dbc", "kcd", "sym"])
def test_every_format_decodes_as_cantools_does(tmp_path, form):
    rng, made = random.Random(2), cantools.database.can
    messages = []
    for number in range(20):
        order = rng.choice(["big_endian", "little_endian"])
        first = 7 if order == "big_endian" else 0
        floating = cantools.database.conversion.BaseConversion.factory(is_float=True)
        signals = [
            made.Signal("PAGE", first, 1, order, is_multiplexer=True),
            made.Signal(f"F{number}", 32 + first, 32, order, conversion=floating),
        ]
        for page in (0, 1):
            layout = 8 + first, rng.randint(2, 24), order, rng.random() < 0.5
            signals.append(
                made.Signal(f"S{number}_{page}", *layout, multiplexer_signal="PAGE", multiplexer_ids=[page])
            )
        messages.append(made.Message(number + 1, f"M{number}", 8, signals, is_extended_frame=number > 9))
    path = tmp_path / f"a.{form}"
    cantools.database.dump_file(made.Database(messages), path)
    ours = load_database(str(path))
    for message in cantools.database.load_file(path).messages:
        data = bytes([*rng.randbytes(4), 0x41, *rng.randbytes(2), 0x41])  # no float is NaN
        signals = {name: ours.signal(message.name, name) for name in ours.signal_names(message.name)}
        raws = {name: raw for name, signal in signals.items() if (raw := signal.raw(data)) is not None}
        assert raws == message.decode(data, decode_choices=False)
        assert signals.popitem()[1].frames.accepts(message.frame_id, message.is_extended_frame)


def test_a_signal_under_two_multiplexers_needs_both_pages(tmp_path):
    body = """BO_ 1 M: 3 X
 SG_ OUTER M : 0|8@1+ (1,0) [0|0] "" X
 SG_ INNER m1M : 8|8@1+ (1,0) [0|0] "" X
 SG_ S m2 : 16|8@1+ (1,0) [0|0] "km/h" X
SG_MUL_VAL_ 1 S INNER 2-3, 7-7;"""
    frames = [(1, 3, 10), (0, 3, 20), (1, 4, 30), (1, 7, 40)]
    decoder = decoder_for(tmp_path, body, 'speed = "M.S"')
    assert [state_after(decoder, raw_frame(*data)).speed_kph for data in frames] == [10, 10, 10, 40]


def test_a_slow_message_stays_fresh_for_three_of_its_cycles(tmp_path):
    body = SPEED + OTHER + 'BA_DEF_DEF_ "GenMsgCycleTime" 2000;\nBA_ "GenMsgCycleTime" BO_ 1 1000;'
    limits_s = [
        decoder_for(tmp_path, body, f'speed = "{name}"').readings[0].fresh_s for name in ("M.S", "OTHER.T")
    ]
    assert limits_s == [3, 6]


@pytest.mark.parametrize(
    ("units", "kph"),
    [
        (
            ["Km/H", "km / h", "km^h", "kmh", "[km/h]", "km·h⁻¹", "km/Std.", "Unit_KiloMeterPerHour", "км/ч"],
            10,
        ),
        (["meters/sec", "Unit_MeterPerSecon", "m s^-1", "metres per second", "mps"], 36),
        (["MPH", "miles/hour", "mi/h", "Unit_MilesPerHour"], 16.09),
    ],
)
def test_units_are_understood_as_makers_spell_them(tmp_path, units, kph):
    for unit in units:
        assert speeds(decoder_for(tmp_path, one_signal(unit=unit), 'speed = "M.S"'), 10) == [kph], unit


@pytest.mark.parametrize("unit", ["kph/mph", "km/h / mph", "MPHKPH", "ms", "m/s^2", "km", "m/h", "km/h/s"])
def test_no_unit_is_guessed(tmp_path, unit):
    with pytest.raises(InputError, match="set `unit`"):
        decoder_for(tmp_path, one_signal(unit=unit), 'speed = "M.S"')


def test_a_fans_percent_is_understood_as_makers_spell_it(tmp_path):
    decoder = decoder_for(tmp_path, one_signal(unit="Unit_PerCent"), 'fan_speed = "M.S"')
    assert state_after(decoder, raw_frame(40)).fan_percent == 40


J1939 = 'BA_ "ProtocolType" "J1939";'
FORMATS = 'BA_DEF_ BO_ "VFrameFormat" ENUM "StandardCAN","ExtendedCAN","reserved","J1939PG";\n'


def truck(*ids):
    return "".join(
        f'BO_ {0x80000000 | id_} M{index or ""}: 8 X\n SG_ S : 0|16@1+ (0.00390625,0) [0|250] "km/h" X\n'
        for index, id_ in enumerate(ids)
    )


@pytest.mark.parametrize(
    ("body", "heard", "unheard"),
    [
        (truck(0x18FEF1FE) + J1939, 0x0CFEF117, 0x18FEF2FE),
        (truck(0x18FEF100) + 'BA_DEF_DEF_ "VFrameFormat" "J1939PG";', 0x18FEF117, 0x19FEF100),
        (truck(0x18FEF1FE) + FORMATS + f'BA_ "VFrameFormat" BO_ {0x98FEF1FE} 3;', 0x18FEF100, 0x18FEF0FE),
        (truck(0x0C00FEFE) + J1939, 0x0C000003, 0x0C01FEFE),  # whatever its destination
        (truck(0x18FEF100, 0x18FEF117) + J1939, 0x0CFEF100, 0x18FEF117),  # the database tells them apart
        (truck(0x18FF1021) + J1939, 0x0CFF1021, 0x18FF1022),  # proprietary
        (truck(0x18FEF1FE), 0x18FEF1FE, 0x18FEF100),
        (
            truck(0x18FEF1FE) + J1939 + FORMATS + f'BA_ "VFrameFormat" BO_ {0x98FEF1FE} 1;',
            0x18FEF1FE,
            0x18FEF100,
        ),
    ],
)
def test_j1939_is_matched_by_its_parameter_group(tmp_path, body, heard, unheard):
    decoder = decoder_for(tmp_path, body, 'speed = "M.S"')
    frames = raw_frame(0, 50, id_=heard, extended=True), raw_frame(0, 99, id_=unheard, extended=True)
    assert state_after(decoder, *frames).speed_kph == 50


@pytest.mark.parametrize(
    "mark",
    [
        'BA_ "ProtocolType" "SAE J1939";',
        'BA_ "BusType" "J1939";',
        f'{J1939}\nBA_ "VFrameFormat" BO_ {0x98FEF1FE} 3;',  # whose list of formats is lost
    ],
)
def test_a_database_may_say_in_other_ways_that_it_is_j1939(tmp_path, mark):
    decoder = decoder_for(tmp_path, truck(0x18FEF1FE) + mark, 'speed = "M.S"')
    assert state_after(decoder, raw_frame(0, 50, id_=0x0CFEF117, extended=True)).speed_kph == 50


def test_j1939s_not_available_is_unknown_and_undoes_no_other_units_speed(tmp_path):
    decoder = decoder_for(tmp_path, truck(0x18FEF1FE) + J1939, 'speed = "M.S"')
    sent = [(0x17, 0xFF), (0x00, 50), (0x17, 0xFF), (0x00, 0xFE)]
    frames = [raw_frame(0, high, id_=0x18FEF100 | source, extended=True) for source, high in sent]
    assert [state_after(decoder, each).speed_kph for each in frames] == [None, 50, 50, None]

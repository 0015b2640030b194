import gzip
import itertools
import random
import re

import can
import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.vehicle.can_signal import FrameFilter
from amasker_vehicle.vehicle.logs import read_log

from .bench import write_log

RIDE = [(0, 0x100, False, "8813"), (0.5, 0x18FEF100, True, "0a00ff"), (2, 0x100, False, "0010")]
MESSAGES = {"MOTION": FrameFilter(0x100, False), "EEC1": FrameFilter(0x18FEF100, True)}

SAME_RIDE = {
    "candump": "(5.0) can0 100#8813\n(5.5) can0 18FEF100#0A00FF R\n# a note\n(7.0) can0 100##10010\n",
    "screen": """ (5.0)  can0  100   [2]  88 13
 (5.5)  can0  18FEF100  [03]  0A 00 FF
 (7.0) can0 100 [2] 00 10
""",
    "screen with dates": """ (2027-01-04 23:59:59.000000)  can0  RX - -  100   [2]  88 13     '..'
 (2027-01-04 23:59:59.500000)  can0  RX - -  18FEF100   [3]  0A 00 FF  '...'
 (2027-01-05 00:00:01.000000)  can0  TX - -  100   [2]  00 10     '..'
""",
    "asc with steps": """base hex  timestamps relative
1.0 1 100 Rx d 2 88 13
0.25 1 Statistic: D 0 R 0
0.25 1 18FEF100x Rx d 3 0A 00 FF
0.5 1 100 TxRq d 2 FF FF
1.0 1 100 Tx d 2 00 10
""",
    "asc from before a trigger": """-1.5 1 100 Rx d 2 88 13
-1.0 1 18FEF100x Rx d 3 A 0 FF
0.5 1 100 Rx d 2 00 10
""",
    "asc that a script wrote": """1e-09 1 100 Rx d 2 88 13
.5 1 18FEF100x Rx d 3 0A 00 FF
0.6 1 J1939TP FEE3p 6 0 0 - Rx d 9 00 00 00 00 00 00 00 00 00
2.0E+00 1 100 Rx d 2 00 10
""",
    "asc in decimal": """date Mon Jan 4 10:00:00 am 2027
base dec  no internal events logged
9 1 256 Rx D 2 136 19
9.5 1 419361024x Rx D 3 10 0 255
11 1 256 Rx D 2 0 16
""",
    "german asc": """date Die Mär 2 10:00:00,000 2027
base hex  timestamps absolute
Begin Triggerblock Die Mär 2 10:00:00,000 2027
0,000000 Start der Messung
1,000000 1 100 Rx d 2 88 13
1,500000 1 18FEF100x Rx d 3 0A 00 FF
3,000000 1 100 Rx d 2 00 10
End TriggerBlock
""",
    "asc with names": """base hex timestamps absolute
1.0 1 Elsewhere Rx d 2 88 13 Length = 0 BitCount = 0 ID = 256
1.5 1 EEC1 Rx d 3 0A 00 FF
3.0 1 MOTION Rx d 2 00 10
""",
    "asc of CAN FD": """base hex timestamps absolute
1.0 CANFD 1 Rx 100 MOTION 1 0 2 2 88 13 104812 132 323000
1.5 CANFD 1 Rx 18FEF100x 1 0 3 3 0a 00 ff 0 0 1000
3.0 CANFD 1 100 Rx 1 0 d 2 2 00 10
""",
    "savvycan": """Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3,D4,D5,D6,D7,D8
1000000,00000100,false,Rx,0,2,88,13,00,00,00,00,00,00,
1500000,18FEF100,true,Rx,0,3,0A,00,FF,
3000000,00000100,false,Tx,0,2,00,10
""",
    "savvycan from a spreadsheet": """A ride;;;
"Time Stamp";"ID";"Extended";"Bus";"LEN";"D1";"D2";"D3"
1000000;100;FALSE;0;2;88;13;
;;;;;;;
1500000;18FEF100;TRUE;0;3;0A;0;FF
3000000;100;FALSE;0;2;0;10;
""",
    "savvycan with its columns moved": """D3,D2,D1,LEN,Bus,Extended,ID,Time Stamp
00,13,88,2,0,false,100,1000000
FF,00,0A,3,0,true,18FEF100,1500000
00,10,00,2,0,false,100,3000000
""",
    "cabana": "time,addr,bus,data\n1.000,0x100,0,0x8813\n1.500,0x18fef100,0,0x0A00FF\n3.000,0x100,0,0x0010\n",
    "cabana on the web": "time,addr,bus,data\n1,256,0,8813\n1.5,419361024,0,0a00ff\n3,256,0,0010\n",
}


def frames_in(path):
    return [
        (round(time_s, 3), frame.arbitration_id, frame.is_extended_id, frame.data.hex())
        for time_s, frame in read_log(path, messages=MESSAGES)
        if not (frame.is_error_frame or frame.is_remote_frame)
    ]


def saved(folder, content, name="ride.txt"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("form", SAME_RIDE)
def test_each_tools_log_gives_the_same_ride_however_it_was_saved(tmp_path, caplog, form):
    text = SAME_RIDE[form]
    windows = text.replace("\n", "\r\n")
    for content in (text, text.rstrip(), windows.encode("utf-8-sig"), windows.encode("cp1252")):
        assert frames_in(saved(tmp_path, content)) == RIDE
    assert frames_in(saved(tmp_path, gzip.compress(text.encode()), "ride.2027.LOG.GZ")) == RIDE
    assert not caplog.text


def random_ride(count):
    rng = random.Random(3)
    for index in range(count):
        extended, data = rng.random() < 0.5, rng.randbytes(rng.randint(1, 8))
        yield can.Message(1e9 + index / 8, rng.randrange(2**29 if extended else 2**11), extended, data=data)


@pytest.mark.parametrize("suffix", ["log", "asc", "csv", "trc", "blf", "log.gz"])
def test_a_log_that_is_cut_anywhere_gives_no_wrong_frame(tmp_path, caplog, suffix):
    path = write_log(tmp_path / f"a.{suffix}", random_ride(12))
    content, whole = path.read_bytes(), frames_in(path)
    assert [entry[1:] for entry in whole] == [
        (f.arbitration_id, f.is_extended_id, f.data.hex()) for f in random_ride(12)
    ]
    for size in range(len(content) - 110, len(content)):
        caplog.clear()
        path.write_bytes(content[:size])
        frames = frames_in(path)
        for got, true in zip(frames, whole, strict=False):
            assert got[:3] == true[:3] and true[3].startswith(got[3]), content[:size]
        if suffix in ("blf", "log.gz"):  # text cannot show a cut that falls between its lines
            assert "cut short" in caplog.text or frames == whole


def test_a_cut_last_line_is_warned_of(tmp_path, caplog):
    assert frames_in(saved(tmp_path, SAME_RIDE["candump"] + "(8.0) can0 10")) == RIDE
    assert "the last line, 5, is cut short" in caplog.text


def test_a_blf_that_its_logger_never_closed_is_warned_of(tmp_path, caplog):
    with can.BLFWriter(tmp_path / "a.blf", max_container_size=100) as writer:
        for frame in random_ride(50):
            writer.on_message_received(frame)
        writer.file.flush()
        assert frames_in(tmp_path / "a.blf")
    assert "did not close the file" in caplog.text


def blf_whose_fifth_object_claims(folder, length):
    with can.BLFWriter(folder / "a.blf", compression_level=0) as writer:
        for frame in random_ride(12):
            writer.on_message_received(frame)
    content = bytearray((folder / "a.blf").read_bytes())
    start = [found.start() for found in re.finditer(b"LOBJ", content)][5]  # the first is their container
    content[start + 8 : start + 12] = length.to_bytes(4, "little")
    return saved(folder, bytes(content), "a.blf")


def test_a_blf_object_of_no_length_is_refused_and_not_read_for_ever(tmp_path):
    with pytest.raises(InputError, match="impossible length"):
        list(itertools.islice(read_log(blf_whose_fifth_object_claims(tmp_path, 0)), 100))


def test_frames_that_a_huge_blf_object_swallows_are_warned_of(tmp_path, caplog):
    assert len(frames_in(blf_whose_fifth_object_claims(tmp_path, 2**31))) == 4
    assert "runs past the end" in caplog.text


@pytest.mark.parametrize(
    "line",
    ["0.7 1 UNHEARD_OF Rx d 1 00", "0.7 100 Rx d 1 00", "00:00:01.5 1 100 Rx d 1 00", "1 100 Rx d 1 00"],
)
def test_no_frame_of_an_asc_is_left_out_silently(tmp_path, caplog, line):
    assert frames_in(saved(tmp_path, SAME_RIDE["asc from before a trigger"] + f"{line}\n" * 2)) == RIDE
    assert caplog.text.count("are left out, such as line") == 1 and line in caplog.text


def test_error_and_remote_frames_carry_no_data(tmp_path):
    odd = "(7.1) can0 20000100#0004000000000000\n(7.2) can0 100#R\n (7.3) can0 100 [2] remote request\n"
    assert frames_in(saved(tmp_path, SAME_RIDE["candump"] + odd)) == RIDE
    odd = "0.6 1 ErrorFrame\n0.7 1 100 Rx r\n0.8 Li 14 Rx 2 2a 79\n"
    assert frames_in(saved(tmp_path, SAME_RIDE["asc from before a trigger"] + odd)) == RIDE


def times_in(folder, stamps, line="({}) can0 100#00\n"):
    return [entry[0] for entry in frames_in(saved(folder, "".join(map(line.format, stamps))))]


@pytest.mark.parametrize("back_to_s", [95, -1e9])
def test_time_goes_on_when_the_clock_steps_back(tmp_path, caplog, back_to_s):
    assert times_in(tmp_path, [100, 101, back_to_s, back_to_s + 1]) == [0, 1, 1, 2]
    assert "clock steps back" in caplog.text and "at frame 3" in caplog.text


def test_buses_that_interleave_out_of_order_keep_their_times(tmp_path, caplog):
    assert times_in(tmp_path, [100, 101, 100.99, 102]) == [0, 1, 1, 2]
    assert not caplog.text


@pytest.mark.parametrize(
    ("stamps", "times_s"),
    [([0, 0.02, 0.01, 0.03], [0, 0.02, 0.03, 0.06]), ([0, 1, 1, 1], [0, 1, 2, 3]), ([0, 1, 2], [0, 1, 2])],
)
def test_candumps_steps_are_told_from_its_times(tmp_path, stamps, times_s):
    assert times_in(tmp_path, stamps, " ({:010.6f})  can0  100   [1]  00\n") == times_s


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.log", "  can0  100   [4]  88 13 00 00\n", "has no time.*candump -L"),
        ("a.log", "(0) can0 100#00\n(1) can0 100#0G\n", "line 2 is no frame of a candump log"),
        ("a.log", "(0) can0 100 [4] 88 13\n", "2 bytes in hexadecimal, not 4"),
        ("a.log", "(nan) can0 100#00\n", "none in seconds"),
        ("a.csv", "time,addr,bus,data\n1700000000250,0x100,0,0x00\n", "none in seconds"),
        ("a.log", "(0) can0 100#00\n".encode("utf-16"), "UTF-16"),
        ("a.log", "(0) can0 100#00\n" + "0" * 200_000, "line 2 is longer than 100000"),
        ("a.log", "", "no frames"),
        ("a.log.gz", "(0) can0 100#00\n", "Not a gzipped file"),
        ("a.asc", "base hex\n1.0 1 100 Rx d 4 88 13\n", "line 2.*2 bytes, not 4"),
        ("a.asc", "hello\n", "begins 'hello', as no known log does"),
        ("a.csv", "Time Stamp,ID,Extended,Bus,LEN,D1\n1.5,100,false,0,1,00\n", "whole microseconds"),
        ("a.csv", "Time Stamp,ID,Extended,Bus,LEN,D1\n1,1.00E+05,false,0,1,00\n", r"line 2.*1\.00E\+05"),
        ("a.csv", "time,addr,bus,SPEED\n1,0x100,0,50\n", "as no known log does"),
        ("a.blf", "hello\n" * 50, r"no \.blf log"),
        ("a.db", "hello\n", r"no \.db log"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unreadable_log_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        frames_in(saved(tmp_path, content, name))

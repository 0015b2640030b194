import numpy as np
import pytest

from amasker_vehicle.hearing import propagation
from amasker_vehicle.layout import ports
from amasker_vehicle.layout.load import load_layout


@pytest.mark.parametrize(
    ("facing", "mouth_m", "left_ear_m"),
    [
        ("front", (0.09, 0), (0, 0.08)),
        ("Rear", (-0.09, 0), (0, -0.08)),
        ("left", (0, 0.09), (-0.08, 0)),
        ("right", (0, -0.09), (0.08, 0)),
    ],
)
def test_the_mouth_and_the_ears_turn_with_the_seat(facing, mouth_m, left_ear_m):
    layout = load_layout("pi", [f"seats.rear_left.facing={facing}"])
    head_m = layout.seats[2].head
    left, right = propagation.ears(layout).positions_m[4:6] - head_m
    assert propagation.mouths(layout).positions_m[2] - head_m == pytest.approx([*mouth_m, -0.06])
    assert np.allclose([left, -right], [*left_ear_m, 0])


def test_stereo_keeps_its_sides_for_somebody_who_faces_the_rear():
    music = 'media=[{name = "music", pcm = "music"}]'
    layouts = [load_layout("pi", [music, f"seats.rear_left.facing={way}"]) for way in ("front", "rear")]
    forward, turned = (ports.pans(layout, layout.media[0]) for layout in layouts)
    for part in layouts[0].loudspeakers:
        assert turned[part.channel] == forward[part.channel] * (-1 if part.seat == "rear_left" else 1) != 0

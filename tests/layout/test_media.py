import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout import ports
from amasker_vehicle.layout.explain import explain
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.layout.model import Layout


def sedan(*inputs, more=()):
    return load_layout("sedan", [f"media=[{', '.join(f'{{{each}}}' for each in inputs)}]", *more])


def test_inputs_get_their_seats_kind_and_columns():
    layout = sedan(
        'Name="radio", pcm="loop", SEATS=["REAR"]',
        'name="guide", channels=9, role="Navigation"',
        'name="chimes", channels=[10], role="safety"',
        more=["call.far_end.pcm=phone", "call.uplink.pcm=up"],
    )
    assert [(media.kind, media.seats) for media in layout.media] == [
        ("mixed", ("rear_left", "rear_right")),
        ("mixed", ("driver",)),
        ("reference", layout.seat_names),
    ]
    assert list(ports.input_columns(layout).values()) == [[16, 17], [9], [10], [18]]
    assert Layout.model_validate(layout.model_dump(mode="json")) == layout  # as a recording stores it
    assert "radio (media) comes from channels 0 and 1 of 'loop'" in explain(layout)
    assert "spare capture channels 8, 11, 12" in explain(layout)


@pytest.mark.parametrize(
    ("keys", "pans"),
    [
        ("channels=[8, 9]", {channel: (1, -1)[channel % 2] for channel in range(12)}),
        ('channels=[8, 9], seats="rear_left"', {4: 1, 5: -1}),
        ("channels=[8, 9], loudspeakers=[8, 10]", {8: 0, 10: 0}),  # all on the left, so both sides play there
        ('channels=8, seats="driver"', {0: 0, 1: 0}),
    ],
)
def test_left_and_right_go_to_their_side_of_each_head(keys, pans):
    layout = sedan(f'name="music", {keys}')
    assert ports.pans(layout, layout.media[0]) == pans


@pytest.mark.parametrize(
    ("keys", "more", "words"),
    [
        ('channels=8, role="safety", kind="mixed"', (), "must not depend on this service"),
        ("channels=3", (), "channel 3 is already used by a microphone"),
        ("channels=16", (), "channels run from 0 to 15"),
        ("channels=[8, 9, 10]", (), "one, or two different ones"),
        ("channels=true", (), "must be a number"),
        ("gain_db=0", (), "give `channels`"),
        ('pcm="default"', (), "which is audio.capture"),
        ('pcm="loop", channels=99', (), "run from 0 to 7"),
        ('channels=8, seats=["boot"]', (), "unknown seat or zone 'boot'"),
        ("channels=8, loudspeakers=[40]", (), "no loudspeaker is on channel 40"),
        ('channels=8, kind="reference", gain_db=3', (), "takes no loudspeakers or gain_db"),
        ("channels=8, gain_db=40", (), "must be at most 12"),
        ("channels=8", ["call.far_end.channels=8", "call.uplink.pcm=up"], "already used by media.a"),
        ("channels=8", ["assistant.uplink.channels=2"], "channel 2 is already used by a loudspeaker"),
        ('pcm="loop"', ["call.far_end.pcm=loop", "call.uplink.pcm=up"], "of 'loop' is already used by media"),
        ("channels=8", ["call.uplink.pcm=up"], "call.far_end is missing"),
    ],
)
def test_a_mistake_is_named(keys, more, words):
    with pytest.raises(InputError, match=r"^sedan") as refusal:
        sedan(f'name="a", {keys}', more=more)
    assert words in str(refusal.value)

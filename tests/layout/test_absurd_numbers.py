import pytest
import tomlkit

from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout, parse_layout

MARK = "the value under test"
EXTRAS = [
    'media=[{name = "music", pcm = "music", loudspeakers = [0]}]',
    "call={far_end = {channels = 6}, uplink = {pcm = 'phone'}}",
    "audio.microphone_full_scale_db_spl=110",
    "vehicle.map=amasker",
    "vehicle.dbc=amasker",
]
DIGITS = "9" * 4000
ABSURD = [DIGITS, f"-{DIGITS}", DIGITS * 2, f"0x{DIGITS * 2}", f"{DIGITS}.0", f'"{DIGITS}"', "1e300", "nan"]


def places(value, key=""):
    """(key, table or list, slot) of each number, with only the first table of each list."""
    for slot, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
        if isinstance(item, dict | list):
            yield from places(item, f"{key}{slot}.")
        elif isinstance(item, int | float) and not isinstance(item, bool):
            yield f"{key}{slot}", value, slot


def test_an_absurd_number_at_any_key_gives_one_short_message(tmp_path):
    tables = load_layout("doors", EXTRAS).model_dump(
        mode="json", exclude_none=True, exclude={"vehicle": {"signals", "buttons"}}
    )
    assert parse_layout(tomlkit.dumps(tables), "car", tmp_path)
    found = list(places(tables))
    assert len(found) > 20
    for key, parent, slot in found:
        kept, parent[slot] = parent[slot], MARK
        text, parent[slot] = tomlkit.dumps(tables), kept
        for number in ABSURD:
            with pytest.raises(InputError) as refusal:
                parse_layout(text.replace(f'"{MARK}"', number), "car", tmp_path)
                pytest.fail(f"{key} takes {number[:20]}")
            assert len(str(refusal.value)) < 300, key


@pytest.mark.parametrize("key", ["microphones.0.channel", "name", "seats.0.head.1", "version"])
def test_an_override_has_the_same_limit(key):
    with pytest.raises(InputError, match=f"'{key}' is too large"):
        load_layout("doors", [f"{key}={'9' * 900}"])

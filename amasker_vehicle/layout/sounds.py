"""The [[sounds]] of a layout: an installer's recordings, which listeners may choose as their masker."""

from collections.abc import Sequence

from .branding import File
from .names import find
from .table import Table
from .values import DisplayName, Name

DEFAULT_SOUND = "default"
BUILT_IN_SOUNDS = (DEFAULT_SOUND, "rain", "stream", "airflow")
MOST_SOUNDS = 4


class Sound(Table):
    name: Name
    display_name: DisplayName | None = None
    file: File


def sound_names(sounds: Sequence[Sound]) -> tuple[str, ...]:
    """All that a listener may choose."""
    return *BUILT_IN_SOUNDS, *(sound.name for sound in sounds)


def check_sounds(sounds: Sequence[Sound]) -> None:
    for index, sound in enumerate(sounds):
        if find(sound.name, sound_names(sounds[:index])):
            raise ValueError(f"there is a sound named {sound.name!r} already; give each its own name")

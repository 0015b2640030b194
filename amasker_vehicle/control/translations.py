"""The page's languages, from gettext catalogues: the shipped ones, and an installer's on top of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polib

from ..errors import InputError
from ..layout.names import quote
from ..layout.toml_files import read_text

SHIPPED = Path(__file__).with_name("languages")
TEMPLATE = SHIPPED / "en.po"

_TAG = re.compile(r"([a-z]{2,3})([-_][a-z]{4})?([-_](?:[a-z]{2}|[0-9]{3}))?", re.IGNORECASE | re.ASCII)
_LINE = re.compile(r'(#.*|(msg[a-z_]+(\[\d+\])?\s+)?"([^"\\]|\\.)*")?')
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")


@dataclass(frozen=True)
class Catalogue:
    messages: dict[str, str] = field(default_factory=dict)  # by a code (the msgctxt), or by the English
    machine_translated: bool = False

    def overlaid(self, other: "Catalogue") -> "Catalogue":
        """It stays marked for as long as a machine's words show through."""
        shows_through = self.machine_translated and not self.messages.keys() <= other.messages.keys()
        return Catalogue(self.messages | other.messages, other.machine_translated or shows_through)


def load_languages(added: Iterable[str] = ()) -> dict[str, Catalogue]:
    """By language tag. What a regional catalogue lacks comes from its language's, and then from English."""
    own: dict[str, Catalogue] = {}
    for path in [*sorted(SHIPPED.glob("*.po")), *map(Path, added)]:
        tag = _language_tag(path)
        own[tag] = own.get(tag, Catalogue()).overlaid(read_catalogue(path))
    english = Catalogue({entry.msgctxt: entry.msgid for entry in _entries(TEMPLATE) if entry.msgctxt})
    return {
        tag: english.overlaid(own.get(tag.partition("-")[0], Catalogue()).overlaid(catalogue))
        for tag, catalogue in own.items()
    }


def read_catalogue(path: Path) -> Catalogue:
    """Empty and fuzzy entries are left out, as gettext does."""
    entries, messages = _entries(path), {}
    for entry in (each for each in entries.translated_entries() if each.msgstr.strip()):
        wanted, given = (sorted(set(_PLACEHOLDER.findall(text))) for text in (entry.msgid, entry.msgstr))
        if wanted != given:  # a list of listeners must not get lost in translation
            raise InputError(
                f"{path}: the translation of {quote(entry.msgid)} has {', '.join(given) or 'none'}, "
                f"but must have {', '.join(wanted) or 'no placeholder'}"
            )
        messages[entry.msgctxt or entry.msgid] = entry.msgstr
    return Catalogue(messages, entries.metadata.get("X-Machine-Translated", "").lower() == "yes")


def _entries(path: Path) -> polib.POFile:
    text = read_text(path, "a catalogue")
    for number, line in enumerate(text.splitlines(), 1):
        if not _LINE.fullmatch(line.strip()):  # polib would take the first and last letters for quotes
            raise InputError(
                f'{path}: not a gettext catalogue: line {number} must read like msgstr "words", '
                f"in straight quotes, but is {quote(line)}"
            )
    try:
        return polib.pofile(f"{text}\n", encoding="utf-8")  # with a line break it cannot be taken for a path
    except OSError as error:
        raise InputError(f"{path}: not a gettext catalogue: {error}") from None


def _language_tag(path: Path) -> str:
    if not (found := _TAG.fullmatch(path.stem)):
        raise InputError(f"{path}: name a catalogue after its language, such as it.po or pt_BR.po")
    language, script, region = found.groups("")
    return (language.lower() + script.title() + region.upper()).replace("_", "-")

"""KCD, SYM and ARXML databases, which cantools reads whole."""

import logging

import cantools
from cantools.database.can import Database, Message, Signal

from .can_signal import Bits, CanSignal, FrameFilter, Page


class CantoolsDatabase:
    is_fragment = False

    def __init__(self, text: str, form: str) -> None:
        # Real databases repeat ids and overlap signals in messages that are of no concern here.
        logging.getLogger("cantools").setLevel(logging.ERROR)
        try:
            database = cantools.database.load_string(text, form, strict=False)
        except cantools.database.Error as error:
            raise ValueError(ascii(str(error)[:200])) from None
        self._messages = {m.name: m for m in database.messages} if isinstance(database, Database) else {}
        self.messages = {
            m.name: FrameFilter(m.frame_id, m.is_extended_frame) for m in self._messages.values()
        }

    def signal_names(self, message: str) -> list[str]:
        signals = self._messages[message].signals if message in self._messages else []
        return list(dict.fromkeys(signal.name for signal in signals))

    def signal(self, message: str, name: str) -> CanSignal:
        carrier = self._messages[message]
        signal = carrier.get_signal_by_name(name)
        return CanSignal(
            name=f"{message}.{name}",
            frames=self.messages[message],
            bits=_bits(signal),
            pages=_pages(carrier, signal),
            scale=signal.scale,
            offset=signal.offset,
            unit=signal.unit or "",
            value_names={raw: str(text) for raw, text in (signal.choices or {}).items()},
            cycle_s=(carrier.cycle_time or 0) / 1000,
            comment=signal.comment or "",
        )


def _bits(signal: Signal) -> Bits:
    return Bits(
        signal.start, signal.length, signal.byte_order == "big_endian", signal.is_signed, signal.is_float
    )


def _pages(message: Message, signal: Signal) -> tuple[Page, ...]:
    pages: list[Page] = []
    while signal.multiplexer_signal and len(pages) < len(message.signals):
        # A SYM file lists a signal again for each page that carries it.
        same = [s for s in message.signals if (s.name, s.start) == (signal.name, signal.start)]
        spans = tuple((page, page) for copy in same for page in copy.multiplexer_ids or ())
        signal = message.get_signal_by_name(signal.multiplexer_signal)
        pages.append(Page(_bits(signal), spans))
    return tuple(pages)

"""SAE J1939, the CAN of trucks and buses. An id holds a priority, a parameter group (PGN) and a source."""

from collections.abc import Iterable

from .can_signal import Bits

_SOURCE = 0xFF
_ANY_SOURCE = 0xFE  # the null address, which databases give to a group that any unit may send
_FIRST_BROADCAST_FORMAT = 0xF0  # below it, the byte before the source is a destination
_PROPRIETARY_FORMATS = (0xEF, 0xFF)


def id_mask(can_id: int, database_ids: Iterable[int]) -> int:
    """The group always counts. So does a named source, where another's frames would mean something else."""
    pdu_format = can_id >> 16 & 0xFF
    group = 0x03FFFF00 if pdu_format >= _FIRST_BROADCAST_FORMAT else 0x03FF0000
    if can_id & _SOURCE == _ANY_SOURCE:
        return group
    if pdu_format in _PROPRIETARY_FORMATS:
        return group | _SOURCE
    twins = {other & 0xFFFF for other in database_ids if not (other ^ can_id) & group}
    return group | 0xFFFF if len(twins) > 1 else group


def is_reserved(raw: float, bits: Bits) -> bool:
    """The top of each parameter's range stands for an error or for "not available"."""
    if bits.signed or bits.is_float or bits.length == 1:
        return False
    return raw >= (0xFB << bits.length - 8 if bits.length >= 8 else 2**bits.length - 2)

"""SAE J1939, the CAN of trucks and buses. An id holds a priority, a parameter group (PGN) and a source."""

from collections import Counter
from collections.abc import Iterable

from .can_signal import Bits

_WITHOUT_PRIORITY = 0x03FFFFFF
_SOURCE = 0xFF
_ANY_SOURCE = 0xFE  # the null address, which databases give to a group that any unit may send
_FIRST_BROADCAST_FORMAT = 0xF0  # below it, the byte before the source is a destination
_PROPRIETARY_FORMATS = (0xEF, 0xFF)


class Groups:
    def __init__(self, database_ids: Iterable[int]) -> None:
        addressed = {can_id & _WITHOUT_PRIORITY for can_id in database_ids}
        self._definitions = Counter(can_id & _group_mask(can_id) for can_id in addressed)

    def id_mask(self, can_id: int) -> int:
        """The group always counts. So does a named source, where another's frames mean something else."""
        group = _group_mask(can_id)
        if can_id & _SOURCE == _ANY_SOURCE:
            return group
        if self._definitions[can_id & group] > 1:
            return _WITHOUT_PRIORITY
        return group | _SOURCE if can_id >> 16 & 0xFF in _PROPRIETARY_FORMATS else group


def _group_mask(can_id: int) -> int:
    return 0x03FFFF00 if can_id >> 16 & 0xFF >= _FIRST_BROADCAST_FORMAT else 0x03FF0000


def is_reserved(raw: float, bits: Bits) -> bool:
    """The top of each parameter's range stands for an error or for "not available"."""
    if bits.signed or bits.is_float or bits.length == 1:
        return False
    return raw >= (0xFB << bits.length - 8 if bits.length >= 8 else 2**bits.length - 2)

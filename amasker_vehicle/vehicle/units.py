"""Units as car makers spell them: km/h, KPH, km^h, Unit_KiloMeterPerHour."""

import re
import unicodedata

_METRES = "m|met(er|re)s?|metern"
_HOUR = "h|hrs?|hours?|std|stunde"
_SECOND = "s|sec|secon|seconds?|sek|sekunde"
_PER = r"/|\^|p|per|pro|par"
_KPH_PER_UNIT = {
    rf"(k|kilo)({_METRES})({_PER})?({_HOUR})(-1)?|kph|км/ч|(公里|千米)(/|每)小?时": 1.0,
    rf"mph|(mi|miles?)({_PER})?({_HOUR})(-1)?": 1.609344,
    rf"({_METRES})(({_PER})({_SECOND})|s-1)|м/\u0441|米/秒": 3.6,  # "ms" alone is a time
}
_PERCENT = "(%|percent(age)?|pct|prozent)(duty(cycle)?|pwm)?"


def kph_per(unit: str) -> float | None:
    """None for what is no unit of speed, or names two."""
    spelling = _plain(unit)
    return next((kph for pattern, kph in _KPH_PER_UNIT.items() if re.fullmatch(pattern, spelling)), None)


def is_percent(unit: str) -> bool:
    return bool(re.fullmatch(_PERCENT, _plain(unit)))


def _plain(unit: str) -> str:
    folded = unicodedata.normalize("NFKC", unit).casefold().replace("\N{MINUS SIGN}", "-").replace("^-", "-")
    return re.sub(r"^unit_|[\s_.·*()\[\]]", "", folded)

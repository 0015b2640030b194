"""How an outcome is weighed against the parts that it takes."""

import math

from ..study.outcomes import Outcome

PART_SII = 0.002  # of the shortfall: what a part has to earn

_LEAK_WEIGHT = 3.0  # a leak cannot be taken back, while a partner can ask again
_KNEE_SII = 0.015  # a link that only just holds would fail with another voice


def shortfall(outcome: Outcome) -> float:
    """For each wish, midway between the mean and the most by which its links miss their aims."""
    total = 0.0
    for wish, weight in (("hidden", _LEAK_WEIGHT), ("shared", 1.0)):
        misses = [each.miss for each in outcome.values() if each.pair.wish == wish]
        softened = [_KNEE_SII * math.log1p(math.exp(miss / _KNEE_SII)) for miss in misses] or [0.0]
        total += weight * (sum(softened) / len(softened) + max(softened)) / 2
    return total

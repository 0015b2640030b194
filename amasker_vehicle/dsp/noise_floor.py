"""Following the steady noise under a sound, by its minima."""

from ..jit import kernel


@kernel
def follow_floor(floor: float, level: float, rise: float, depth: float) -> float:
    """The floor falls with the level at once, and rises by at most the factor `rise`.

    It stays over the share `depth` of the level, so that it leaves digital silence at once.
    """
    return min(max(floor * rise, level * depth), level)

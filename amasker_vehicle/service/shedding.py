"""Deciding how much work the engine leaves out when the computer cannot keep up."""

SHED_WORK = ("nothing", "relay")  # by level

_WINDOW_S = 0.5
_LATE_LOAD = 0.9  # the share of a period past which the next one is at risk
_LATE_SHARE = 0.2  # of a window's periods, so that one long stall is no overload
_LATE_WINDOWS = 2
_CALM_LOAD = 0.6  # a window's mean, which leaves room for the work that comes back
_FIRST_WAIT_S, _LONGEST_WAIT_S = 30.0, 960.0


class Shedding:
    """Time is the count of periods. Each return of work that fails doubles the wait for the next."""

    def __init__(self, period_s: float) -> None:
        self.level = 0
        self._window_periods = round(_WINDOW_S / period_s)
        self._loads: list[float] = []
        self._late_windows = 0
        self._calm_s, self._wait_s = 0.0, _FIRST_WAIT_S
        self._on_trial = False

    def update(self, load: float) -> int:
        """Takes the share of a period that its answer took, and returns the level."""
        self._loads.append(load)
        if len(self._loads) == self._window_periods:
            loads, self._loads = self._loads, []
            late = sum(load > _LATE_LOAD for load in loads) > _LATE_SHARE * len(loads)
            calm = not late and sum(min(load, 1) for load in loads) < _CALM_LOAD * len(loads)
            self._late_windows = self._late_windows + 1 if late else 0
            self._calm_s = self._calm_s + _WINDOW_S if calm else 0.0
            self._decide()
        return self.level

    def _decide(self) -> None:
        if self._late_windows >= _LATE_WINDOWS and self.level < len(SHED_WORK) - 1:
            self.level, self._late_windows = self.level + 1, 0
            if self._on_trial:
                self._wait_s, self._on_trial = min(2 * self._wait_s, _LONGEST_WAIT_S), False
        elif self._calm_s >= self._wait_s and self.level:
            self.level, self._calm_s, self._on_trial = self.level - 1, 0.0, True

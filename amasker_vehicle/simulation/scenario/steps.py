"""A value over time."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Value = TypeVar("Value")


@dataclass
class Steps(Generic[Value]):
    """Each value holds until the next. Between two changes, `at` gives the same object."""

    times_s: list[float] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)

    def add(self, time_s: float, value: Value) -> None:
        """In order of time. A second value for one time takes the first one's place."""
        if self.times_s[-1:] == [time_s]:
            del self.times_s[-1], self.values[-1]
        if not self.values or value != self.values[-1]:
            self.times_s.append(time_s)
            self.values.append(value)

    def at(self, time_s: float) -> Value:
        return self.values[max(bisect_right(self.times_s, time_s) - 1, 0)]

    def since(self, start_s: float) -> "Steps[Value]":
        """On a clock that starts then."""
        steps = Steps[Value]()
        for time_s, value in zip(self.times_s, self.values, strict=True):
            steps.add(max(time_s - start_s, 0.0), value)
        return steps

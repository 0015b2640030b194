"""From the buttons' signals to presses, and to the intercom's being held."""

from collections import deque
from collections.abc import Sequence

from ..engine.controls import ButtonEvent
from ..layout.vehicle import Button
from .reading import Reading

UNTAKEN_PRESSES = 64


class Buttons:
    def __init__(self, buttons: Sequence[Button]) -> None:
        self._buttons = buttons
        self._pressed: dict[str, bool] = {}
        self._events: deque[ButtonEvent] = deque(maxlen=UNTAKEN_PRESSES)
        self.hold_to_talk: dict[Reading, str] = {}  # those that have been pushed, with their seats

    def note(self, reading: Reading) -> None:
        """For a button's signal that has changed."""
        before, pressed = self._pressed.get(reading.key), bool(reading.value)
        if reading.value is None or pressed == before:
            return
        self._pressed[reading.key] = pressed
        button = self._buttons[int(reading.place)]
        pushed = pressed and before is not None  # a stuck button must not act at every start
        if button.action == "intercom":
            if pushed and button.seat:
                self.hold_to_talk[reading] = button.seat
        elif button.latching and button.action not in ("reset", "preset"):
            self._events.append(ButtonEvent(button.action, button.seat, pressed, button.zone))
        elif pushed:
            self._events.append(ButtonEvent(button.action, button.seat, None, button.zone, button.preset))

    def take_events(self) -> list[ButtonEvent]:
        return [self._events.popleft() for _ in range(len(self._events))]

    def intercom(self, now_s: float) -> tuple[str, ...]:
        """It is state and not an event, so that a signal that goes stale closes it as a release does."""
        return tuple(sorted({seat for reading, seat in self.hold_to_talk.items() if reading.current(now_s)}))

"""What a caller may change."""

from collections.abc import Iterable
from dataclasses import dataclass

from .messages import SeatChange
from .notices import notice
from .rules import Impossible

VEHICLE_PATH = "/v1/vehicle"


class Forbidden(Exception):
    """The caller is known, but may not do this."""


@dataclass(frozen=True)
class Grant:
    seat: str | None = None  # the only seat that the caller may change; None for the whole cabin
    may_mute: bool = False  # even when that exposes another seat
    reports_vehicle: bool = False  # may tell what the car knows, and do nothing else
    may_call: bool = False  # even from the driver's seat, where that could keep a fare from the phone
    may_expose: frozenset[str] | None = None  # the private seats that a request has confirmed; None for all

    def check_path(self, path: str) -> None:
        """Whoever reports reverse gear or an empty seat silences a masker, so no screen may."""
        if self.reports_vehicle and path != VEHICLE_PATH:
            raise Forbidden(f"this token is only for {VEHICLE_PATH}")
        if path == VEHICLE_PATH and not self.reports_vehicle:
            raise Forbidden("this needs a token with `vehicle = true`")

    def check_seats(self, names: Iterable[str]) -> None:
        if self.seat and self._others(names):
            raise Forbidden(notice("own_seat_only", seat=self.seat))

    def check_seat_change(self, names: Iterable[str], change: SeatChange) -> None:
        self.check_seats(names)
        if self.seat and change.occupied is False:
            # An empty seat gets no masker, so its occupant could listen in.
            raise Forbidden(notice("own_seat_empty"))

    def check_intrusion(self, private_seats: Iterable[str]) -> None:
        """For the private seats that a change would expose or join."""
        if others := self._others(private_seats):
            raise Forbidden(notice("others_privacy", seats=others))

    def check_confirmed(self, exposed: set[str]) -> None:
        if self.may_expose is not None and not exposed <= self.may_expose:
            raise Impossible(notice("would_expose", seats=sorted(exposed)))

    def _others(self, names: Iterable[str]) -> list[str]:
        return sorted(set(names) - {self.seat}) if self.seat else []


FULL_ACCESS = Grant()

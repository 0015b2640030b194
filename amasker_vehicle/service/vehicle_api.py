"""The endpoint at which a head unit or a camera reports VSS signals."""

from dataclasses import dataclass

from aiohttp import web
from pydantic import Field

from ..control.access import VEHICLE_PATH
from ..control.endpoint import Endpoint
from ..control.messages import Strict
from .vehicle_links import VehicleLink


class VehicleReport(Strict):
    signals: dict[str, bool | float | str | None] = Field(
        description="Values by VSS path; null is unknown", examples=[{"Vehicle.Speed": 53.1}]
    )


@dataclass(frozen=True)
class VehicleReceipt:
    ignored: dict[str, str]  # the paths that were of no use, each with the reason


def vehicle_endpoint(vehicle: VehicleLink) -> Endpoint:
    async def report_vehicle(request: web.Request, report: VehicleReport) -> VehicleReceipt:
        """Tell the service what the car knows, as VSS signals."""
        return VehicleReceipt(await vehicle.report(report.signals))

    return Endpoint("PUT", VEHICLE_PATH, report_vehicle, VehicleReceipt, VehicleReport)

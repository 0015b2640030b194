"""Following VSS signals on an Eclipse KUKSA databroker. It only subscribes, and sets nothing."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from pathlib import Path

import grpc
from kuksa_client.grpc import Datapoint, VSSClientError
from kuksa_client.grpc.aio import VSSClient

from ..layout.vehicle import Kuksa

ANSWER_S = 5
SILENCE_S = 30  # a connection that has died unnoticed looks like a parked car, so it is then made anew

# What a broker answers for a signal that its VSS release lacks, or that the token does not cover.
_REFUSALS = {grpc.StatusCode.NOT_FOUND.value[0], grpc.StatusCode.PERMISSION_DENIED.value[0]}

Sample = tuple[float, dict[str, object]]  # how many seconds old, and the values by path


class Broker:
    def __init__(self, settings: Kuksa, paths: Collection[str]) -> None:
        self._settings, self._paths = settings, sorted(set(paths))
        self._host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self.name = f"KUKSA {self._host}:{settings.port}"
        self.refused: list[str] = []
        logging.getLogger("kuksa_client").setLevel(logging.CRITICAL)

    async def follow(self, on_samples: Callable[[list[Sample]], object]) -> None:
        """One connection, until it falls silent or raises. Samples come oldest first."""
        settings = self._settings
        client = VSSClient(
            self._host,
            settings.port,
            token=Path(settings.token_file).read_text("utf-8-sig").strip() if settings.token_file else None,
            root_certificates=Path(settings.ca_file) if settings.ca_file else None,
            ensure_startup_connection=False,
            tls_server_name=settings.tls_server_name,
        )
        try:
            async with client:
                await self._subscribe(client, await self._offered(client), on_samples)
        except VSSClientError as error:
            raise ConnectionError(f"{error.error['reason']}: {error.error['message']}") from None

    async def _offered(self, client: VSSClient) -> list[str]:
        """A subscription fails whole for one refused path, so each is tried alone first."""
        offered = [path for path in self._paths if await _offers(client, path)]
        self.refused = [path for path in self._paths if path not in offered]
        if not offered:
            raise ConnectionError("the broker has none of the mapped signals, or the token covers none")
        return offered

    async def _subscribe(
        self, client: VSSClient, paths: list[str], on_samples: Callable[[list[Sample]], object]
    ) -> None:
        async with aclosing(client.subscribe_current_values(paths)) as updates:
            to_samples = _dated
            with suppress(TimeoutError, StopAsyncIteration):
                while True:
                    async with asyncio.timeout(SILENCE_S):
                        on_samples(to_samples(await anext(updates)))
                    to_samples = _new


async def _offers(client: VSSClient, path: str) -> bool:
    try:
        async with aclosing(client.subscribe_current_values([path], timeout=ANSWER_S)) as updates:
            return path in await anext(updates, {})
    except VSSClientError as error:
        if error.error["code"] in _REFUSALS:
            return False
        raise


def _dated(points: Mapping[str, Datapoint | None]) -> list[Sample]:
    """A subscription begins with the values that the broker has kept, however long their provider is gone."""
    now = datetime.now(UTC)
    samples: list[Sample] = [
        (max((now - point.timestamp).total_seconds(), 0.0), {path: point.value})
        for path, point in points.items()
        if point and point.timestamp and point.value is not None
    ]
    return sorted(samples, key=lambda sample: -sample[0])


def _new(points: Mapping[str, Datapoint | None]) -> list[Sample]:
    """Counted from their arrival, since the provider's clock may differ from this one."""
    return [(0.0, {path: point and point.value for path, point in points.items()})]

"""A stand-in for KUKSA's databroker, made from its own gRPC definitions and their documented behaviour."""

import asyncio
from datetime import UTC, datetime, timedelta

import grpc
from kuksa.val.v1 import types_pb2 as types_v1
from kuksa.val.v1 import val_pb2 as val_v1
from kuksa.val.v1 import val_pb2_grpc as service_v1
from kuksa.val.v2 import types_pb2 as types_v2
from kuksa.val.v2 import val_pb2 as val_v2
from kuksa.val.v2 import val_pb2_grpc as service_v2

FIELDS = {bool: "bool", int: "int32", float: "float", str: "string"}


class Broker:
    def __init__(self, paths, api="v2", token=None):
        self.points = dict.fromkeys(paths, (None, datetime.now(UTC)))
        self.api, self.token, self.port = api, token, 0
        self.queues = []

    def publish(self, path, value, age_s=0):
        self.points[path] = value, datetime.now(UTC) - timedelta(seconds=age_s)
        for queue in self.queues:
            queue.put_nowait(path)

    async def start(self, credentials=None):
        self.server, address = grpc.aio.server(), f"127.0.0.1:{self.port}"
        if self.api == "v1":
            service_v1.add_VALServicer_to_server(_V1(self), self.server)
        else:
            service_v2.add_VALServicer_to_server(_V2(self), self.server)
        if credentials:
            self.port = self.server.add_secure_port(address, credentials)
        else:
            self.port = self.server.add_insecure_port(address)
        await self.server.start()

    async def stop(self):
        await self.server.stop(0)

    async def updates(self, paths, context):
        """First every value, then each that is published."""
        if self.token and dict(context.invocation_metadata()).get("authorization") != f"Bearer {self.token}":
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "Invalid auth token")
        if not set(paths) <= set(self.points):
            await context.abort(grpc.StatusCode.NOT_FOUND, "Path not found")
        self.queues.append(queue := asyncio.Queue())
        yield [self._typed(path) for path in paths]
        while True:
            if (path := await queue.get()) in paths:
                yield [self._typed(path)]

    def _typed(self, path):
        value, time = self.points[path]
        return path, {} if value is None else {FIELDS[type(value)]: value}, time


class _V1(service_v1.VALServicer):
    def __init__(self, broker):
        self.broker = broker

    async def Subscribe(self, request, context):
        async for points in self.broker.updates([entry.path for entry in request.entries], context):
            entries = [
                types_v1.DataEntry(
                    path=path, value=types_v1.Datapoint(timestamp=time, **value) if value else None
                )
                for path, value, time in points
            ]
            updates = [val_v1.EntryUpdate(entry=entry, fields=[types_v1.FIELD_VALUE]) for entry in entries]
            yield val_v1.SubscribeResponse(updates=updates)


class _V2(service_v2.VALServicer):
    def __init__(self, broker):
        self.broker = broker

    async def Subscribe(self, request, context):
        async for points in self.broker.updates(list(request.signal_paths), context):
            entries = {path: types_v2.Datapoint(timestamp=time, value=value) for path, value, time in points}
            yield val_v2.SubscribeResponse(entries=entries)

    async def ListMetadata(self, request, context):
        await context.abort(grpc.StatusCode.NOT_FOUND, "Specified root branch does not exist")

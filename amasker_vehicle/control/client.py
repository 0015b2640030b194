"""Talking to a running service over its Unix socket."""

import http.client
import json
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError, OperationError
from .clock import clock_s
from .paths import sockets_to_try

_PATIENCE_S = 10


def call(path: Path | None, method: str, route: str, body: dict[str, Any] | None = None) -> Any:
    """A change that this gives up on is not made later, when a frozen service wakes."""
    with _response(path, method, f"{route}?deadline_s={clock_s() + _PATIENCE_S:.3f}", body) as response:
        return json.load(response)


def watch(path: Path | None) -> Iterator[Any]:
    """Each status that the service streams."""
    with _response(path, "GET", "/v1/events", None) as response:
        for line in response:
            if line.startswith(b"data:"):
                yield json.loads(line.removeprefix(b"data:"))
    raise OperationError("the service has stopped")


@contextmanager
def _response(
    path: Path | None, method: str, route: str, body: dict[str, Any] | None
) -> Iterator[http.client.HTTPResponse]:
    with closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = _connect([path] if path else sockets_to_try())
        try:
            content = None if body is None else json.dumps(body).encode()
            connection.request(method, route, content, {"Content-Type": "application/json"})
            response = connection.getresponse()
            if response.status != http.HTTPStatus.OK:
                failure = InputError if response.status in (400, 404, 409, 413) else OperationError
                raise failure(json.load(response)["error"])
            yield response
        except (OSError, http.client.HTTPException, json.JSONDecodeError) as error:
            raise OperationError(f"no proper answer from the service: {error}") from None


def _connect(paths: list[Path]) -> socket.socket:
    for path in paths:
        link = socket.socket(socket.AF_UNIX)
        link.settimeout(_PATIENCE_S)
        try:
            link.connect(str(path))
        except OSError as error:
            link.close()
            if isinstance(error, PermissionError):
                raise OperationError(f"only the service's user and group may open {path}") from None
            if not isinstance(error, FileNotFoundError | ConnectionRefusedError):
                raise OperationError(f"cannot open {path}: {error}") from None
        else:
            return link
    places = " or ".join(map(str, paths))
    raise OperationError(f"no service is listening at {places}; start `amasker-vehicle run` or give --socket")

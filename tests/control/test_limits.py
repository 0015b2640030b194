import socket
import threading
from contextlib import ExitStack, closing

import pytest

from amasker_vehicle.control import api as api_module
from amasker_vehicle.control import endpoint, limits, server
from amasker_vehicle.control.client import call, watch

from .conftest import TOKENS


def head(line, token="fleet"):
    return f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKENS[token]}\r\n".encode()


def get(route, token="fleet"):
    return head(f"GET {route}", token) + b"\r\n"


EVENTS, OK = get("/v1/events"), b"HTTP/1.1 200"


def goes_on(stream):
    """Whether two more statuses come after all that has been sent so far."""
    stream.recv(2**20)
    return all(stream.recv(2**20) for _ in range(2))


@pytest.fixture
def connect():
    def open_link(api, sent=b"", source="127.0.0.1"):
        link = stack.enter_context(socket.create_connection(("127.0.0.1", api.port), 10, (source, 0)))
        link.sendall(sent)
        return link

    with ExitStack() as stack:
        yield open_link


def test_a_large_body_is_refused(api):
    status, answer = api.ask("PUT", "/v1/mute", '{"muted": true}' + " " * limits.LARGEST_BODY_BYTES)
    assert (status, api.status().muted) == (413, False)
    assert "4096" in answer["error"]


@pytest.mark.parametrize(
    "body", ["", "[" * 4000, b"\xff", {"muted": "yes"}, {"muted": True, "other": 1}], ids=type
)
def test_a_malformed_body_is_refused(api, body):
    assert api.ask("PUT", "/v1/mute", body)[0] == 400


def test_too_many_requests_are_refused_for_that_client_and_that_second_alone(start_api, monkeypatch):
    api = start_api(tokens=True)
    monkeypatch.setattr(server, "monotonic", lambda: 7.5)
    statuses = [api.ask("GET", "/v1/health", token="driver")[0] for _ in range(102)]
    assert statuses == [200] * 100 + [429] * 2
    assert api.ask("GET", "/v1/health", token="rear_left")[0] == 200
    monkeypatch.setattr(server, "monotonic", lambda: 8.0)
    assert api.ask("GET", "/v1/health", token="driver")[0] == 200


def test_requests_without_a_token_cannot_keep_the_page_from_loading(start_api, connect, monkeypatch):
    api = start_api(tokens=True)
    monkeypatch.setattr(server, "monotonic", lambda: 7.5)
    assert [api.ask("GET", "/v1/health")[0] for _ in range(101)] == [401] * 100 + [429]
    assert connect(api, b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(12) == OK


@pytest.mark.parametrize("sent", [b"", get("/v1/health", "driver")], ids=["silent", "with a token"])
@pytest.mark.parametrize("addresses", [1, 100])
def test_idle_connections_give_way_and_lock_nobody_out(start_api, connect, sent, addresses):
    api = start_api(tokens=True)
    passenger, idle = connect(api, get("/v1/events", "rear_left")), []
    assert passenger.recv(12) == OK
    for number in range(limits.MOST_CONNECTIONS + 20):
        idle.append(connect(api, sent, f"127.0.0.{1 + number % addresses}"))
        assert not sent or idle[-1].recv(2**16).startswith(OK)
    assert api.ask("PATCH", "/v1/seats/rear_left", {"private": True}, "rear_left")[0] == 200
    assert idle[0].recv(1) == b""
    assert goes_on(passenger)
    assert call(api.socket, "GET", "/v1/status")["seats"]["rear_left"]["private"]


def test_a_request_is_answered_in_the_midst_of_a_rush_of_connections(api, connect):
    queued = threading.Event()

    async def hold_the_server():
        queued.wait(10)

    api.thread.start(hold_the_server())
    passenger = connect(api, get("/v1/health"))
    for _ in range(100):
        connect(api)
    queued.set()
    assert passenger.recv(12) == OK


def test_idle_connections_to_the_unix_socket_do_not_lock_out_a_command(api, cli):
    with ExitStack() as stack:
        for _ in range(limits.MOST_CONNECTIONS + 20):
            stack.enter_context(socket.socket(socket.AF_UNIX)).connect(str(api.socket))
        assert cli("privacy", "rear_left", "on", "--socket", api.socket).returncode == 0


@pytest.mark.parametrize("addresses", [1, 100])
def test_one_clients_streams_leave_room_for_another_and_for_the_unix_socket(start_api, connect, addresses):
    api = start_api(tokens=True)

    def take_all():
        sources = (f"127.0.0.{1 + number % addresses}" for number in range(limits.MOST_STREAMS))
        return {connect(api, get("/v1/events", "driver"), source).recv(12) for source in sources}

    assert take_all() == {OK}
    passenger = connect(api, get("/v1/events", "rear_left"))
    assert passenger.recv(12) == OK
    take_all()
    assert goes_on(passenger)
    with closing(watch(api.socket)) as statuses:
        assert next(statuses)["seats"]


def test_too_many_streams_are_refused(api, connect):
    answers = [connect(api, EVENTS).recv(12) for _ in range(limits.MOST_STREAMS + 1)]
    assert answers == [b"HTTP/1.1 200"] * limits.MOST_STREAMS + [b"HTTP/1.1 429"]


def test_clients_that_never_finish_a_request_are_let_go(start_api, connect, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_TIMEOUT_S", 0.2)
    monkeypatch.setattr(endpoint, "BODY_TIMEOUT_S", 0.2)
    api = start_api()
    assert connect(api, b"GET /v1/status HTT").recv(1) == b""
    unfinished = head("PUT /v1/mute") + b"Content-Length: 15\r\n\r\n{"
    assert connect(api, unfinished).recv(12) == b"HTTP/1.1 408"


def test_a_stalled_stream_is_dropped_while_another_goes_on(start_api, connect, monkeypatch):
    monkeypatch.setattr(api_module, "_TICK_S", 0.0005)
    api = start_api()
    stalled, statuses = connect(api, EVENTS), watch(api.socket)
    assert all(next(statuses)["seats"] for _ in range(600))
    statuses.close()
    with stalled.makefile("rb") as backlog:
        assert 0 < backlog.read(2_000_000).count(b"data:") < 600


def test_malformed_http_is_refused_and_kept_out_of_the_log(api, connect, caplog):
    assert connect(api, b"GET / HTTP/1.1\r\nHost\x1b: x\r\n\r\n").recv(12).endswith(b" 400")
    assert caplog.text == ""

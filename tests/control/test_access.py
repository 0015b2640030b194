import pytest

from amasker_vehicle.control.access import Grant
from amasker_vehicle.control.client import call
from amasker_vehicle.control.tcp import Tcp
from amasker_vehicle.control.tokens import Tokens
from amasker_vehicle.errors import InputError
from amasker_vehicle.layout.load import load_layout

from .conftest import TOKEN_FILE, TOKENS, token_file

MUTE = ("PUT", "/v1/mute", {"muted": True})


@pytest.fixture
def taxi(start_api):
    return start_api("taxi", tokens=True)


def test_a_bare_port_is_on_loopback():
    assert Tcp.parse("8080").address.is_loopback


@pytest.mark.parametrize("typed", ["0.0.0.0:8080", "192.0.2.1:8080", "[::]:8080"])
def test_any_other_address_needs_tokens(tmp_path, typed):
    with pytest.raises(InputError, match="needs --tokens"):
        Tcp.parse(typed)  # parsing opens nothing
    assert Tcp.parse(typed, Tokens.load(token_file(tmp_path), load_layout("taxi"))).port == 8080


@pytest.mark.parametrize("typed", ["", "http", "70000", "car.example:80"])
def test_a_bad_address_is_named(typed):
    with pytest.raises(InputError, match="must be PORT or"):
        Tcp.parse(typed)


@pytest.mark.parametrize("token", [None, "wrong", TOKENS["fleet"][:-1], "é"])
@pytest.mark.parametrize(
    "asked", [("GET", "/v1/status"), ("GET", "/%761/status"), ("GET", "/v1/events"), MUTE]
)
def test_a_missing_or_wrong_token_is_refused(taxi, token, asked):
    assert taxi.ask(*asked, token=token)[0] == 401
    assert not taxi.status().muted


def test_the_unix_socket_needs_no_token(taxi):
    assert call(taxi.socket, *MUTE)["status"]["muted"]


@pytest.mark.parametrize(
    ("token", "asked"),
    [
        ("driver", ("PATCH", "/v1/seats/rear_left", {"private": False})),
        ("driver", ("PATCH", "/v1/seats/rear", {"private": False})),
        ("driver", ("PATCH", "/v1/seats/rear_left", {"zone": "cab"})),
        ("driver", ("PATCH", "/v1/seats/driver", {"zone": "rear"})),
        ("driver", ("POST", "/v1/seats/rear_left/accept", {})),
        ("driver", ("POST", "/v1/presets/all-off")),
        ("driver", ("POST", "/v1/reset")),
        ("driver", MUTE),
        ("dashboard", ("PATCH", "/v1/seats/rear", {"private": False})),
        ("rear_left", ("PATCH", "/v1/seats/rear_left", {"occupied": False})),
    ],
)
def test_a_seat_token_cannot_end_or_join_another_seats_privacy(taxi, token, asked):
    before = taxi.switchboard.controls
    assert taxi.ask(*asked, token=token)[0] == 403
    assert taxi.switchboard.controls == before
    assert taxi.ask(*asked, token="fleet")[0] == 200


def test_a_seat_token_changes_its_own_seat_and_mutes_while_that_exposes_nobody(taxi):
    assert taxi.ask("GET", "/v1/cabin", token="rear_left")[1]["token_seat"] == "rear_left"
    assert taxi.ask("PATCH", "/v1/seats/rear_left", {"private": False}, token="rear_left")[0] == 200
    taxi.ask("POST", "/v1/presets/all-off", token="fleet")
    assert taxi.ask(*MUTE, token="driver")[1]["status"]["muted"]


def test_a_token_that_may_mute_does_so_and_the_passengers_are_shown_as_exposed(taxi):
    assert taxi.ask(*MUTE, token="dashboard")[0] == 200
    assert [seat.privacy for seat in taxi.status().seats.values()] == ["off", "off", "exposed", "exposed"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "192.0.2.1"},
        {"Host": "[:"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(api, headers):
    assert api.ask(*MUTE, headers=headers)[0] == api.ask("GET", "/v1/status", headers=headers)[0] == 403
    assert not api.status().muted


def test_its_own_names_are_accepted(start_api):
    api = start_api(hosts=["Car.example"])
    for name in ("127.0.0.1", "LOCALHOST", "car.example"):
        host = f"{name}:{api.port}"
        assert api.ask(*MUTE, headers={"Host": host, "Origin": f"http://{host.lower()}"})[0] == 200


def test_a_token_file_saved_on_windows_is_read(tmp_path):
    text = "\ufeff" + TOKEN_FILE.replace("\n", "\r\n").replace('"driver"', '"Driver"')
    assert Tokens.load(token_file(tmp_path, text), load_layout("taxi")).grant(TOKENS["driver"]) == Grant(
        "driver"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('seat = "driver"', 'seat = "drivr"', "did you mean 'driver'"),
        ('seat = "driver"', 'seats = "driver"', "tokens.1.seats"),
        ('seat = "driver"', 'seat = ""', "unknown seat"),
        (TOKENS["fleet"], "1234", "at least 20 characters"),
        (TOKENS["fleet"], TOKENS["driver"], "listed twice"),
        ("version = 1", "version = 2", "version"),
        ("version = 1", "version", "line 1"),
    ],
)
def test_a_bad_token_file_is_refused_without_showing_a_token(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"tokens\.toml.*{message}") as refusal:
        Tokens.load(token_file(tmp_path, TOKEN_FILE.replace(old, new)), load_layout("taxi"))
    assert "0123456789" not in str(refusal.value)


def test_a_token_file_that_anybody_can_read_is_refused(tmp_path):
    token_file(tmp_path).chmod(0o644)
    with pytest.raises(InputError, match="chmod o-rwx"):
        Tokens.load(tmp_path / "tokens.toml", load_layout("taxi"))

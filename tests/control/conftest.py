import http.client
import json
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from amasker_vehicle.control.access import FULL_ACCESS
from amasker_vehicle.control.api import CabinApi
from amasker_vehicle.control.gates import TcpGate, UnixGate
from amasker_vehicle.control.media import media_statuses, uplink_statuses
from amasker_vehicle.control.messages import Health, Status
from amasker_vehicle.control.openapi import with_description
from amasker_vehicle.control.server import serving
from amasker_vehicle.control.static import page_routes
from amasker_vehicle.control.store import Store
from amasker_vehicle.control.switchboard import Switchboard
from amasker_vehicle.control.tcp import Tcp, page_url
from amasker_vehicle.control.tokens import Tokens
from amasker_vehicle.control.unix_socket import control_socket
from amasker_vehicle.engine.controls import VehicleState
from amasker_vehicle.engine.report import Report
from amasker_vehicle.engine.status import seat_statuses
from amasker_vehicle.layout.load import load_layout
from amasker_vehicle.service.control_thread import ControlThread
from amasker_vehicle.vehicle.state import state_json

PHONE = ("call.far_end.pcm=far", "call.uplink.pcm=up", "assistant.uplink.pcm=assistant")
TOKENS = {name: f"{name}-0123456789abcdefghij" for name in ("fleet", "driver", "rear_left", "dashboard")}
TOKEN_FILE = f"""version = 1
[[tokens]]
token = "{TOKENS["fleet"]}"
[[tokens]]
token = "{TOKENS["driver"]}"
seat = "driver"
[[tokens]]
token = "{TOKENS["rear_left"]}"
seat = "rear_left"
[[tokens]]
token = "{TOKENS["dashboard"]}"
seat = "driver"
may_mute = true
may_call = true
"""


def token_file(folder, text=TOKEN_FILE):
    path = folder / "tokens.toml"
    path.write_bytes(text.encode())
    path.chmod(0o600)
    return path


def quiet_report(seats):
    """All works, and nobody has spoken."""
    nobody = (False,) * seats
    return Report(nobody, nobody, nobody, ((None,) * seats,) * seats, (None,) * seats, nobody)


class Api:
    """The real server and switches on both sockets. The test stands in for the engine's measurements."""

    def __init__(self, stack, folder, layout_name, tokens, host_names, settings):
        self.layout = load_layout(layout_name, settings)
        self.switchboard = Switchboard(self.layout, Store(folder / "state", self.layout, "boot"))
        self.vehicle = VehicleState()
        self.hear()
        self.token = "" if tokens else TOKENS["fleet"]  # for tests that are not about tokens
        web = stack.enter_context(Tcp.parse("0").listen())
        self.url, self.port = page_url(web, self.token), web.getsockname()[1]
        self.socket = folder / "control.sock"
        known = Tokens.load(token_file(folder), self.layout) if tokens else Tokens({self.token: FULL_ACCESS})
        listener = stack.enter_context(control_socket(self.socket))
        self.thread = stack.enter_context(ControlThread())
        endpoints = with_description(CabinApi(self.switchboard, self.status, False).endpoints())
        self.thread.enter(serving(endpoints, listener, UnixGate()))
        page = page_routes(self.layout.branding)
        self.thread.enter(serving(endpoints, web, TcpGate(known, host_names), page))

    def hear(self, **sii_by_talker):
        names = self.layout.seat_names
        talking = tuple(name in sii_by_talker for name in names)
        sii = tuple((sii_by_talker.get(name),) * len(names) for name in names)
        self.report = Report(talking, talking, talking, sii, (None,) * len(names), (True,) * len(names))

    def status(self):
        controls = replace(self.switchboard.controls, vehicle=self.vehicle)
        seats = seat_statuses(self.layout, controls, self.report)
        health = Health(None, 0.0, 0.0, 1, 0, 0.0, None, None)
        parts = (
            media_statuses(self.layout, self.report, {}),
            uplink_statuses(self.layout, controls, self.report, {}),
        )
        return Status(
            seats, controls.muted, self.switchboard.warnings, state_json(self.vehicle), health, *parts
        )

    def seat(self, name):
        return self.switchboard.controls.seats[self.layout.seat_names.index(name)]

    def ask(self, method, route, body=None, token=None, headers=()):
        """The HTTP status and the JSON answer."""
        token = token or self.token
        headers = dict(headers) | ({"Authorization": f"Bearer {TOKENS.get(token, token)}"} if token else {})
        content = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request(method, route, content, headers)
            response = connection.getresponse()
            return response.status, json.load(response)


@pytest.fixture
def start_api(tmp_path):
    with ExitStack() as stack:
        yield lambda layout="sedan", tokens=False, hosts=(), settings=(): Api(
            stack, tmp_path, layout, tokens, hosts, settings
        )


@pytest.fixture
def api(start_api):
    return start_api()

import http.client
from contextlib import closing

import numpy as np

from amasker_vehicle.control.access import FULL_ACCESS
from amasker_vehicle.control.gates import TcpGate
from amasker_vehicle.control.server import serving
from amasker_vehicle.control.tcp import Tcp
from amasker_vehicle.control.tokens import Tokens
from amasker_vehicle.service.control_thread import ControlThread
from amasker_vehicle.service.simulator import FULL_SCALE_PA, Simulator
from amasker_vehicle.simulation.device import TalkingCar
from amasker_vehicle.simulation.script import conversation

TOKEN = "0123456789abcdefghij"


def test_the_stream_is_the_sound_at_that_seats_ears(cabin):
    car, tcp = TalkingCar(cabin, conversation(["driver"], start_s=0), speed_kph=50), Tcp.parse("0")
    simulator, ears_pa = Simulator(car), []
    with tcp.listen() as listener, ControlThread() as thread:
        thread.enter(serving(simulator.endpoints(), listener, TcpGate(Tokens({TOKEN: FULL_ACCESS}), ())))
        with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=30)) as connection:
            connection.request(
                "GET", "/v1/simulation/ears/rear_left", headers={"Authorization": f"Bearer {TOKEN}"}
            )
            stream, received = connection.getresponse(), b""
            for _ in range(5):
                for _ in range(25):
                    car.read()
                    ears_pa.append(car.heard.total.ears[2].T)
                    simulator.advance(car.time_s)
                received += stream.read(25 * 2 * ears_pa[0].size)
    streamed_pa = np.frombuffer(received, "<i2").reshape(-1, 2) / 32767 * FULL_SCALE_PA
    assert streamed_pa.std() > 0.01
    np.testing.assert_allclose(streamed_pa, np.vstack(ears_pa), atol=2e-4)

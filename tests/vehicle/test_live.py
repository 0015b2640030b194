import asyncio
import contextlib
import select
import socket
import uuid

import can
import pytest
from can.interfaces.socketcan import socketcan
from can.interfaces.socketcan.constants import SO_TIMESTAMPNS
from can.interfaces.virtual import VirtualBus

from amasker_vehicle.engine.controls import ButtonEvent
from amasker_vehicle.errors import InputError
from amasker_vehicle.vehicle import feed as feed_module
from amasker_vehicle.vehicle.bus import bus_settings
from amasker_vehicle.vehicle.can_signal import FrameFilter
from amasker_vehicle.vehicle.feed import LiveFeed

from .bench import SHIPPED, frame, vehicle


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.005)


class Car:
    """The other end of a virtual bus, and what a feed made of it."""

    def __init__(self, settings):
        channel = uuid.uuid4().hex
        self.bus = VirtualBus(channel)
        self.states, self.buttons = [], []
        table = vehicle(f'{SHIPPED}interface = "virtual"\nchannel = "{channel}"\n{settings}')
        self.feed = LiveFeed(table, self.states.append, self.buttons.append)

    async def listening(self):
        await until(lambda: self.feed.health()["problem"] is None)

    async def drives_at(self, speed):
        self.bus.send(frame("MOTION", SPEED=speed))
        await until(lambda: any(state.speed_kph == speed for state in self.states))


@contextlib.asynccontextmanager
async def running_car(settings=""):
    car = Car(settings)
    task = asyncio.create_task(car.feed.run())
    try:
        yield car
        assert not task.done()
    finally:
        task.cancel()
        await asyncio.wait([task])
        car.bus.shutdown()


def test_state_and_presses_arrive_and_nothing_is_ever_sent():
    async def ride():
        async with running_car('buttons = [{signal = "BUTTONS.RESET", action = "reset"}]') as car:
            await car.listening()
            car.bus.send(can.Message(arbitration_id=256, is_extended_id=False, is_remote_frame=True))
            for pressed in [0] * 500 + [1] + [0] * 500:
                car.bus.send(frame("BUTTONS", RESET=pressed))
            await car.drives_at(42)
            assert car.buttons == [ButtonEvent("reset", None, None)]
            assert len(car.states) == 2
            with VirtualBus(car.bus.channel_id) as witness:
                witness.send(frame("MOTION", SPEED=7))
            await until(lambda: any(state.speed_kph == 7 for state in car.states))
            assert car.bus.recv(1).data == frame("MOTION", SPEED=7).data  # the car does hear who sends
            assert car.bus.recv(0.2) is None

    asyncio.run(ride())


def test_a_silent_bus_turns_to_unknown():
    async def ride():
        async with running_car("signals.speed.fresh_s = 0.5") as car:
            await car.listening()
            await car.drives_at(42)
            await until(lambda: car.states[-1].speed_kph is None)
            assert not car.feed.health()["signals"]["speed"]["fresh"]

    asyncio.run(ride())


def test_it_outlasts_a_missing_interface_and_a_link_that_goes_down(monkeypatch):
    link = {"present": False, "up": True}

    class Adapter(VirtualBus):
        def __init__(self, channel, **_):
            if not link["present"]:
                raise OSError(19, "No such device")
            super().__init__(channel)

        def recv(self, timeout=None):
            if not link["up"]:
                raise can.CanOperationError("Network is down")
            return super().recv(timeout)

    monkeypatch.setattr(can, "Bus", Adapter)
    monkeypatch.setattr(feed_module, "RETRY_S", 0.01)

    async def ride():
        async with running_car() as car:
            for fault, text, speed in (("present", "No such device", 10), ("up", "Network is down", 20)):
                link[fault] = False
                await until(lambda text=text: text in (car.feed.health()["problem"] or ""))
                link[fault] = True
                await car.listening()
                await car.drives_at(speed)
            assert car.bus.recv(0) is None

    asyncio.run(ride())


def test_the_kernel_is_asked_for_the_mapped_frames_only():
    settings = bus_settings(vehicle(), [FrameFilter(256, False), FrameFilter(0x1234567, True, 0xFF00)])
    assert [(f["can_id"], f["extended"], f["can_mask"]) for f in settings["can_filters"]] == [
        (256, False, 0x1FFFFFFF),
        (0x1234567, True, 0xFF00),
    ]
    assert settings["fd"]


@pytest.mark.parametrize(
    ("interface", "key", "value"),
    [
        ("slcan", "listen_only", True),
        ("pcan", "state", can.BusState.PASSIVE),
        ("kvaser", "driver_mode", False),
    ],
)
def test_adapters_are_told_not_to_acknowledge_whatever_the_options_say(interface, key, value):
    table = vehicle(f'{SHIPPED}interface = "{interface}"\noptions.{key} = "other"')
    assert bus_settings(table, [])[key] is value


def test_an_adapter_that_cannot_be_silenced_is_pointed_out(caplog):
    bus_settings(vehicle(SHIPPED + 'interface = "gs_usb"'), [])
    assert "no listen-only mode for gs_usb" in caplog.text


def test_a_misspelt_interface_is_bad_input():
    with pytest.raises(InputError, match="did you mean socketcan"):
        asyncio.run(LiveFeed(vehicle(SHIPPED + 'interface = "socketcn"'), print, print).run())


def test_socketcan_is_read_on_the_loop_and_nothing_is_written(monkeypatch):
    """python-can's own SocketCAN code, with a socket pair in the kernel's place."""
    car, ours = socket.socketpair(type=socket.SOCK_DGRAM)

    class Stub:
        __getattr__ = staticmethod(lambda name: getattr(ours, name))

        def setsockopt(self, *_):
            pass

        def recvmsg(self, size, _):
            return ours.recv(size), [(socket.SOL_SOCKET, SO_TIMESTAMPNS, bytes(16))], 0, ("can0",)

    monkeypatch.setattr(socketcan, "create_socket", Stub)
    monkeypatch.setattr(socketcan, "bind_socket", lambda *_: None)

    async def ride():
        feed = LiveFeed(vehicle(), lambda _: None, print)
        task = asyncio.create_task(feed.run())
        for speed in (10, 20):
            car.send(socketcan.build_can_frame(frame("MOTION", SPEED=speed)))
            await until(lambda speed=speed: feed.state.speed_kph == speed)
        assert select.select([car], [], [], 0)[0] == []
        task.cancel()
        await asyncio.wait([task])

    with car:
        asyncio.run(ride())

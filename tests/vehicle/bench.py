"""Layouts, frames and logs for the shipped DBC."""

import functools
import tomllib

import can
import cantools

from amasker_vehicle.layout.vehicle import Vehicle
from amasker_vehicle.resources import resource
from amasker_vehicle.vehicle.decoder import Decoder

DBC = resource("config") / "vehicles" / "amasker.dbc"
SHIPPED = 'dbc = "amasker"\nmap = "amasker"\n'


@functools.cache
def database():
    return cantools.database.load_file(DBC)


def frame(name, time_s=0.0, **signals):
    message = database().get_message_by_name(name)
    data = message.encode({signal.name: 0 for signal in message.signals} | signals)
    return can.Message(time_s, message.frame_id, is_extended_id=False, data=data)


def raw_frame(*data, id_=1, extended=False):
    return can.Message(arbitration_id=id_, is_extended_id=extended, data=bytes(data))


def vehicle(text=SHIPPED, folder=None):
    return Vehicle.model_validate(tomllib.loads(text), context={"folder": folder})


def write_log(path, frames):
    with can.Logger(path) as logger:
        for message in frames:
            logger.on_message_received(message)
    return path


def decoder_for(folder, dbc_body, signals):
    (folder / "car.dbc").write_text(f'VERSION ""\nNS_ :\nBS_:\nBU_: X\n{dbc_body}\n')
    return Decoder(vehicle(f'dbc = "car.dbc"\n[signals]\n{signals}', folder))


def one_signal(bits=8, unit="", names="", scaling="1,0"):
    body = f'BO_ 1 M: 8 X\n SG_ S : 0|{bits}@1+ ({scaling}) [0|0] "{unit}" X\n'
    return body + (f"VAL_ 1 S {names} ;" if names else "")


def state_after(decoder, *frames):
    decoder.take(frames, 0.0)
    return decoder.state(0.0)

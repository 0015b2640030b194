"""Opening the ONNX models."""

import hashlib
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import onnxruntime
from onnxruntime import OrtValue

from ..errors import InputError
from ..resources import resource

FORMAT = "1"  # changes with the features, or with what a model takes and gives
VOICEPRINT_SIZE = 48
_ADVICE = "Reinstall amasker-vehicle."

Session: TypeAlias = onnxruntime.InferenceSession


class Models(NamedTuple):
    separator: Session
    voiceprint: Session
    post_filter: Session


class Stream:
    """A recurrent model, one step at a time, on arrays that are bound once. That halves the cost of a call.

    The model's further inputs and outputs pair up as its memory, for a batch as long as the first input.
    """

    def __init__(self, session: Session, inputs: list[np.ndarray], output: np.ndarray) -> None:
        ports, batch = session.get_inputs(), len(inputs[0])
        shapes = [(batch, *port.shape[1:]) for port in ports[len(inputs) :]]
        memories = [[np.zeros(shape, np.float32) for shape in shapes] for _ in range(2)]
        self._session, self._arrays = session, (inputs, output)  # a binding keeps none alive
        self.memories = memories  # what the last step read, and what it wrote
        self._bindings = [session.io_binding(), session.io_binding()]  # each feeds the other
        for binding, read, written in zip(self._bindings, memories, memories[::-1], strict=True):
            for port, array in zip(ports, [*inputs, *read], strict=True):
                binding.bind_ortvalue_input(port.name, OrtValue.ortvalue_from_numpy(array))
            for port, array in zip(session.get_outputs(), [output, *written], strict=True):
                binding.bind_ortvalue_output(port.name, OrtValue.ortvalue_from_numpy(array))
        for _ in range(4):  # the first calls plan the memory, and take many times as long
            self.run()
        for array in (*memories[0], *memories[1]):
            array.fill(0)

    def run(self) -> None:
        self._bindings.reverse()
        self.memories.reverse()
        self._session.run_with_iobinding(self._bindings[0])


def load_models(folder: Path | None = None) -> Models:
    """The shipped models, or those that training wrote to a folder."""
    folder = folder or resource("models")
    return Models(*(load_model(folder / f"{name}.onnx") for name in Models._fields))


def checksum_path(model: Path) -> Path:
    return model.with_suffix(".sha256")


def read_model(path: Path) -> bytes:
    try:
        content, checksum = path.read_bytes(), checksum_path(path).read_bytes()
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot read this model file: {error.strerror}. {_ADVICE}"
        ) from None
    # ONNX has no checksum of its own, and damaged weights would load without complaint.
    if not checksum.startswith(hashlib.sha256(content).hexdigest().encode()):
        raise InputError(
            f"{path}: the model is damaged: it does not match {checksum_path(path).name}. {_ADVICE}"
        )
    return content


def load_model(path: Path) -> Session:
    session = open_session(read_model(path))
    found = session.get_modelmeta().custom_metadata_map.get("format")
    if found != FORMAT:
        raise InputError(f"{path}: the model has format {found}, and this version reads {FORMAT}. {_ADVICE}")
    return session


def open_session(content: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return Session(content, options, providers=["CPUExecutionProvider"])

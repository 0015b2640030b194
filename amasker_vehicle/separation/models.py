"""Opening the models: ONNX graphs, and the weights of networks that run in kernels."""

import hashlib
import io
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import onnxruntime

from ..errors import InputError
from ..resources import resource

# Of ONNX graphs and of weights. Each changes with a model's features, or with what it takes and gives.
FORMAT, WEIGHTS_FORMAT = "1", "2"
VOICEPRINT_SIZE = 48
_ADVICE = "Reinstall amasker-vehicle."

Session: TypeAlias = onnxruntime.InferenceSession
Layers: TypeAlias = dict[str, np.ndarray]  # named as PyTorch names them


class Models(NamedTuple):
    separator: Layers
    voiceprint: Session
    post_filter: Layers


def load_models(folder: Path | None = None) -> Models:
    """The shipped models, or those that training wrote to a folder."""
    folder = folder or resource("models")
    return Models(
        load_layers(folder / "separator.npz"),
        load_model(folder / "voiceprint.onnx"),
        load_layers(folder / "post_filter.npz"),
    )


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
    _require_format(path, session.get_modelmeta().custom_metadata_map.get("format"), FORMAT)
    return session


def load_layers(path: Path) -> Layers:
    layers = dict(np.load(io.BytesIO(read_model(path))))
    _require_format(path, str(layers.pop("format", None)), WEIGHTS_FORMAT)
    return layers


def _require_format(path: Path, found: str | None, known: str) -> None:
    if found != known:
        raise InputError(f"{path}: the model has format {found}, and this version reads {known}. {_ADVICE}")


def open_session(content: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return Session(content, options, providers=["CPUExecutionProvider"])

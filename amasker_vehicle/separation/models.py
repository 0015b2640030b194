"""Opening the ONNX models."""

import hashlib
from pathlib import Path
from typing import NamedTuple, TypeAlias

import onnxruntime

from ..errors import InputError
from ..resources import resource

FORMAT = "1"  # changes with the features, or with what a model takes and gives
VOICEPRINT_SIZE = 48

Session: TypeAlias = onnxruntime.InferenceSession


class Models(NamedTuple):
    separator: Session
    voiceprint: Session


def load_models(folder: Path | None = None) -> Models:
    """The shipped models, or those that training wrote to a folder."""
    folder = folder or resource("models")
    return Models(load_model(folder / "separator.onnx"), load_model(folder / "voiceprint.onnx"))


def checksum_path(model: Path) -> Path:
    return model.with_suffix(".sha256")


def load_model(path: Path) -> Session:
    advice = "Reinstall amasker-vehicle."
    try:
        content, checksum = path.read_bytes(), checksum_path(path).read_bytes()
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot read this model file: {error.strerror}. {advice}"
        ) from None
    # ONNX has no checksum of its own, and damaged weights would load without complaint.
    if not checksum.startswith(hashlib.sha256(content).hexdigest().encode()):
        raise InputError(
            f"{path}: the model is damaged: it does not match {checksum_path(path).name}. {advice}"
        )
    session = open_session(content)
    found = session.get_modelmeta().custom_metadata_map.get("format")
    if found != FORMAT:
        raise InputError(f"{path}: the model has format {found}, and this version reads {FORMAT}. {advice}")
    return session


def open_session(content: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return Session(content, options, providers=["CPUExecutionProvider"])

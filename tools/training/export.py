"""Writing a PyTorch module as the ONNX file that the service loads."""

import hashlib
import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from amasker_vehicle.files import write_atomically
from amasker_vehicle.separation.models import FORMAT, WEIGHTS_FORMAT, Layers, checksum_path


def to_onnx(
    module: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str], axis: int | None = None
) -> bytes:
    """The inputs' `axis`, if one is given, may have any length."""
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracing exporter gives the fewest operators
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            traced,  # type: ignore[arg-type, unused-ignore]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {axis: "count"} for name in inputs if axis is not None},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, {"format": FORMAT})
    return model.SerializeToString()


def layers_of(model: torch.nn.Module) -> Layers:
    return {name: tensor.numpy().copy() for name, tensor in model.state_dict().items()}


def to_npz(model: torch.nn.Module) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, format=WEIGHTS_FORMAT, **layers_of(model))
    return packed.getvalue()


def write_model(path: Path, content: bytes) -> None:
    write_atomically(path, content)
    write_atomically(checksum_path(path), f"{hashlib.sha256(content).hexdigest()}  {path.name}\n".encode())

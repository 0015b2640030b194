import shutil

import numpy as np
import pytest

from amasker_vehicle.errors import InputError
from amasker_vehicle.resources import resource
from amasker_vehicle.separation.dual_decoder import MEMORY, SHARES, Weights, step
from amasker_vehicle.separation.frames import BANDS
from amasker_vehicle.separation.models import load_models


def test_streaming_equals_what_pytorch_gave_for_the_whole_sequence():
    stored, weights = (
        np.load(resource("models") / "separator-reference.npz"),
        Weights.of(load_models().separator),
    )
    state, shares = np.zeros((2, 2 * MEMORY), np.float32), np.zeros((2, SHARES, BANDS), np.float32)
    for features, expected in zip(stored["features"], stored["shares"], strict=True):
        step(weights, features.mT.astype(np.float32, "C"), stored["voiceprints"], state, shares)
        assert shares.mT == pytest.approx(expected, abs=1e-4)


def flip_a_weight(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("name", ["separator.npz", "voiceprint.onnx", "post_filter.npz", "separator.sha256"])
@pytest.mark.parametrize(
    "harm", [flip_a_weight, lambda path: path.write_bytes(b""), lambda path: path.unlink()]
)
def test_a_missing_or_damaged_file_is_named(tmp_path, name, harm):
    folder = shutil.copytree(resource("models"), tmp_path / "models")
    harm(folder / name)
    with pytest.raises(InputError, match=name):
        load_models(folder)

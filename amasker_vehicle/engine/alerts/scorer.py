"""The trained network, one hop at a time."""

import numpy as np
from onnxruntime import OrtValue

from ...resources import resource
from ...separation.models import load_model


class Scorer:
    """The first input is the features and the first output the scores. The others pair up as its memory.

    Binding the arrays once halves the cost of a call. Two bindings take turns, each feeding the other.
    """

    def __init__(self, features: np.ndarray) -> None:
        self._session = session = load_model(resource("models") / "warnings.onnx")
        inputs, outputs = session.get_inputs(), session.get_outputs()
        self._scores = np.zeros(outputs[0].shape, np.float32)
        memories = [[np.zeros(port.shape, np.float32) for port in inputs[1:]] for _ in range(2)]
        self._arrays = features, memories  # a binding does not keep them alive
        self._bindings = [session.io_binding(), session.io_binding()]
        for binding, read, written in zip(self._bindings, memories, memories[::-1], strict=True):
            for port, array in zip(inputs, [features.reshape(inputs[0].shape), *read], strict=True):
                binding.bind_ortvalue_input(port.name, OrtValue.ortvalue_from_numpy(array))
            for port, array in zip(outputs, [self._scores, *written], strict=True):
                binding.bind_ortvalue_output(port.name, OrtValue.ortvalue_from_numpy(array))
        for _ in range(4):  # the first calls plan the memory, and take many times as long
            self.score()
        for array in (*memories[0], *memories[1]):
            array[:] = 0

    def score(self) -> list[float]:
        """The log odds of each kind of warning, from what the features' array holds now."""
        self._bindings.reverse()
        self._session.run_with_iobinding(self._bindings[0])
        return self._scores.ravel().tolist()

"""Arguments laid out once as a kernel reads them, so that a call need not unpack dozens of arrays."""

import hashlib
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from .linking import Kernel


class Packed(int):
    """Their address. It keeps them alive, and a deep copy points to the copied arrays."""

    _arguments: tuple
    _block: np.ndarray

    def __new__(cls, arguments: tuple) -> Self:
        block = _laid_out(arguments)
        packed = super().__new__(cls, block.ctypes.data)
        packed._arguments, packed._block = arguments, block
        return packed

    def __reduce__(self) -> tuple:
        return Packed, (self._arguments,)


def _laid_out(value: object) -> np.ndarray:
    if isinstance(value, np.ndarray):  # numba's array begins with two owners, which kernels do without
        return np.array(
            [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides], np.intp
        )
    if isinstance(value, tuple):
        parts = tuple(map(_laid_out, value))
        return np.array(parts, np.dtype([("", part.dtype, part.shape) for part in parts], align=True))
    if isinstance(value, int | float | complex | np.number | np.bool_):
        return np.array(value)
    raise TypeError(f"a kernel is bound to arrays, numbers and tuples of them, not to {value!r}")


def taking_packed(compiled: Kernel, packed: types.BaseTuple, later: int) -> Callable:
    """The same kernel as a function of a `Packed`, and of so many more arguments."""

    @intrinsic
    def unpack(_: object, address: types.Integer) -> tuple:
        def generate(context: Any, builder: Any, _: object, values: list) -> object:
            pointer = builder.inttoptr(values[0], context.get_data_type(packed).as_pointer())
            return context.unpack_value(builder, packed, pointer)

        return packed(address), generate

    # numba would take `*later` as one tuple, which is slower to pass.
    names = "".join(f"later_{index}, " for index in range(later))
    scope = {"__name__": compiled.__module__, "compiled": compiled, "unpack": unpack}
    function = eval(f"lambda address, {names}: compiled(*(unpack(address) + ({names})))", scope)
    # All cached kernels are loaded into one table of symbols.
    function.__qualname__ = (
        f"{compiled.py_func.__name__}_{hashlib.sha256(str(packed).encode()).hexdigest()[:16]}"
    )
    return function

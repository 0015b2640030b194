"""A vector register's worth of float32 as one value in a kernel, for the hottest loops.

    for k in range(0, size, LANES):
        total = lanes(0)
        for row in range(rows):
            total += gains[row] * load(spectra, (row, k))
        store(result, k, total)

The compiler vectorises only an innermost loop, and keeps its sums in memory. Here they stay in registers,
which is several times faster. Rows must be `padded` or `aligned`. Lanes take + - * /, `abs`, `min`
and `max`, also with a number, and < and >, which give 1 or 0 in each lane.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from ..jit import kernel

Lanes = Any
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


def aligned(values: np.ndarray) -> np.ndarray:
    """A float32 copy whose rows are padded with zeros. No load from it straddles two cache lines."""
    shape = (*values.shape[:-1], -(-values.shape[-1] // LANES) * LANES)
    room = np.zeros(math.prod(shape) + LANES, np.float32)
    copy = room[-room.ctypes.data // 4 % LANES :][: len(room) - LANES].reshape(shape)
    copy[..., : values.shape[-1]] = values
    return copy


def in_strips(values: np.ndarray, axis: int) -> np.ndarray:
    """Cuts the rows into strips of LANES, counted by `axis`, so that a loop reads memory in order."""
    rows = aligned(values)
    return aligned(np.moveaxis(rows.reshape(*rows.shape[:-1], rows.shape[-1] // LANES, LANES), -2, axis))


@kernel
def padded(size: int) -> int:
    return (size + LANES - 1) & -LANES


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _pointer(context: Any, builder: Any, kinds: tuple, values: list) -> object:
    whole = isinstance(kinds[1], types.BaseTuple)
    parts = (
        zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
        if whole
        else [(values[1], kinds[1])]
    )
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    array = context.make_array(kinds[0])(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(first, _FLOATS.as_pointer())


def _is_element(array: Any, index: Any) -> bool:
    axes = len(index) if isinstance(index, types.BaseTuple) else 1
    return (array.dtype, array.layout, array.ndim) == (types.float32, "C", axes)


@intrinsic
def _load(_: object, array: types.Array, index: types.Type) -> tuple | None:
    def generate(context: Any, builder: Any, signature: Any, values: list) -> object:
        return builder.load(_pointer(context, builder, signature.args, values), align=4)

    return (_LANES(array, index), generate) if _is_element(array, index) else None


@intrinsic
def _store(_: object, array: types.Array, index: types.Type, value: _Lanes) -> tuple | None:
    def generate(context: Any, builder: Any, signature: Any, values: list) -> None:
        builder.store(values[2], _pointer(context, builder, signature.args, values), align=4)

    return (types.none(array, index, _LANES), generate) if _is_element(array, index) else None


# From an element of a contiguous float32 array on. No index may be negative.
load = cast(Callable[[np.ndarray, Any], Lanes], _load)
store = cast(Callable[[np.ndarray, Any, Lanes], None], _store)


def _spread(context: Any, builder: Any, kind: types.Type, value: object) -> object:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WORDS(None))


def _llvm(builder: Any, name: str, *values: Any, result: ir.Type = _FLOATS, flags: tuple = ()) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=flags)


def _function(build: Callable, result: types.Type = _LANES) -> Callable[[Lanes], Any]:
    @intrinsic
    def function(_: object, kind: types.Type) -> tuple:
        def generate(context: Any, builder: Any, _: object, values: list) -> object:
            return build(builder, _spread(context, builder, kind, values[0]))

        return result(kind), generate

    return cast(Callable, function)


def _add_up(builder: Any, x: object) -> object:
    return _llvm(
        builder, "vector.reduce.fadd", ir.FloatType()(0), x, result=ir.FloatType(), flags=("reassoc",)
    )


def _as_exponent(builder: Any, x: object) -> object:
    return builder.bitcast(
        builder.shl(builder.add(builder.fptosi(x, _WORDS), _WORDS(127)), _WORDS(23)), _FLOATS
    )


def _exponent_of(builder: Any, x: object) -> object:
    return builder.sitofp(
        builder.sub(builder.lshr(builder.bitcast(x, _WORDS), _WORDS(23)), _WORDS(127)), _FLOATS
    )


lanes = _function(lambda builder, x: x)  # a number in every lane
sum_of = _function(_add_up, types.float32)
sqrt = _function(lambda builder, x: _llvm(builder, "sqrt", x))
_round = _function(lambda builder, x: _llvm(builder, "rint", x))
_two_to, _whole_log2 = _function(_as_exponent), _function(_exponent_of)


def _define(function: Callable, build: Callable, operands: int = 2) -> None:
    class Typing(AbstractTemplate):
        def generic(self, kinds: tuple, _: object) -> object:
            return _LANES(*kinds) if _LANES in kinds else None

    def generate(context: Any, builder: Any, signature: Any, values: list) -> object:
        return build(
            builder, *(_spread(context, builder, *each) for each in zip(signature.args, values, strict=True))
        )

    infer_global(function)(Typing)
    for kinds in product((_Lanes, types.Number), repeat=operands):
        if _Lanes in kinds:
            lower_builtin(function, *kinds)(generate)


def _arithmetic(instruction: str) -> Callable:
    return lambda builder, x, y: getattr(builder, instruction)(x, y, flags=("contract",))


def _comparison(sign: str) -> Callable:
    return lambda builder, x, y: builder.uitofp(builder.fcmp_ordered(sign, x, y), _FLOATS)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define(getattr(operator, _name), _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_instruction))
_define(operator.lt, _comparison("<"))
_define(operator.gt, _comparison(">"))
_define(min, lambda builder, x, y: builder.select(builder.fcmp_ordered("<", y, x), y, x))
_define(max, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", y, x), y, x))
_define(abs, lambda builder, x: _llvm(builder, "fabs", x), 1)
_define(operator.neg, lambda builder, x: builder.fneg(x), 1)


@kernel
def exp(x: Lanes) -> Lanes:
    """Within a few millionths. It goes no further than from exp(-60) to exp(60)."""
    x = min(max(x, -60), 60)
    twos = _round(x * math.log2(math.e))
    r = x - twos * math.log(2)
    return _two_to(twos) * (
        1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    )


@kernel
def log(x: Lanes) -> Lanes:
    """For numbers from 1e-37 to 1e37."""
    twos = _whole_log2(x * math.sqrt(2))
    near_one = x * _two_to(-twos)
    s = (near_one - 1) / (near_one + 1)
    square = s * s
    return twos * math.log(2) + s * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))

"""The one way that kernels are compiled, cached and called."""

import fcntl
import hashlib
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from .compiling.arguments import Packed, taking_packed
from .compiling.batch import Batch
from .compiling.linking import Kernel

Function = TypeVar("Function", bound=Callable)

# Sums may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "nogil": True,
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_LATER = {float: types.float64, int: types.int64, bool: types.boolean}
_PACKAGES_WITH_KERNELS = ("compiling", "dsp", "hearing", "separation", "engine")
_batch: ContextVar[Batch | None] = ContextVar("batch", default=None)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL.

    numba's memory management is off, so a kernel that would allocate does not compile. It writes its results
    into its arguments, and takes its working arrays from `scratch`.
    """
    compiled = Kernel(function, _OPTIONS)
    compiled._cache = _ContentCache(function)
    return cast(Function, compiled)


def bind(compiled: Callable, *arguments: object) -> Callable[..., Any]:
    """Load a kernel now, for these first arguments. Its others must be annotated as float, int or bool.

    So nothing is compiled in the audio path, and a call does not look at those arguments again.
    """
    own = cast(Kernel, compiled)
    later = list(inspect.signature(own.py_func).parameters.values())[len(arguments) :]
    packed = types.Tuple(tuple(map(numba.typeof, arguments)))
    kinds = packed, *(_LATER[each.annotation] for each in later)
    if (batch := _batch.get()) is None or _loaded(own, *kinds):
        return partial(_entry(own, *kinds), Packed(arguments))
    bound = partial(lambda *values: _entry(own, *kinds)(*values), Packed(arguments))
    batch.add(bound, own, kinds)
    return bound


@contextmanager
def on_two_cores() -> Iterator[None]:
    """What `bind` finds missing from the cache is compiled by this block's end, with a second process."""
    token = _batch.set(batch := Batch(_entry))
    try:
        yield
        batch.finish()
    finally:
        _batch.reset(token)
        batch.close()


@global_compiler_lock
def _loaded(compiled: Kernel, *kinds: types.Type) -> Callable | None:
    key = types.voidptr, *kinds  # unlike that of any call from Python
    if key not in compiled.entries and (result := compiled._cache.load_overload(key, compiled.targetctx)):
        compiled.entries[key] = result.entry_point
    return compiled.entries.get(key)


@global_compiler_lock
def _entry(compiled: Kernel, packed: types.BaseTuple, *later: types.Type) -> Callable:
    if loaded := _loaded(compiled, packed, *later):
        return loaded
    key = types.voidptr, packed, *later
    entry = Kernel(taking_packed(compiled, packed, len(later)), _OPTIONS)
    compiled.entries[key] = entry.compile((types.intp, *later))
    compiled._cache.save_overload(key, *entry.overloads.values())
    return compiled.entries[key]


@intrinsic
def _zeros_on_stack(_: object, shape: types.BaseTuple, dtype: types.NumberClass) -> tuple:
    kind = types.Array(dtype.instance_type, len(shape), "C")

    def generate(context: Any, builder: Any, _: object, arguments: list) -> object:
        sizes = cgutils.unpack_tuple(builder, arguments[0])
        item = context.get_data_type(kind.dtype)
        strides = [context.get_constant(types.intp, context.get_abi_sizeof(item))]
        for size in reversed(sizes):
            strides.insert(0, builder.mul(strides[0], size))
        data = builder.alloca(item, reduce(builder.mul, sizes))
        data.align = 64
        cgutils.memset(builder, data, strides[0], 0)
        array = context.make_array(kind)(context, builder)
        context.populate_array(
            array, data=data, shape=sizes, strides=strides[1:], itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    return kind(types.UniTuple(types.intp, len(shape)), dtype), generate


# `scratch(shape, dtype)` gives zeros that last until the kernel returns. Take them outside its loops.
scratch = cast(Callable[[tuple[int, ...], type], np.ndarray], _zeros_on_stack)


class _ContentCache(caching.FunctionCache):
    """numba watches only a kernel's own file, though it compiles in kernels and constants from others."""

    def __init__(self, function: Callable) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _content_digest()
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, sig: object, target_context: object) -> Any:
        with self._alone():  # numba's own would first import all of its compiler, which takes 40 MB
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: object, data: object) -> None:
        with self._alone():
            super().save_overload(sig, data)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Two processes that compile at once would give two kernels the same file."""
        folder = os.open(self._cache_path, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


@cache
def _content_digest() -> bytes:
    here = Path(__file__)
    paths = sorted(path for name in _PACKAGES_WITH_KERNELS for path in (here.parent / name).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in (here, *paths))).digest()

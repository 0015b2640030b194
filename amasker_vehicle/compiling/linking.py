"""Optimises a kernel once, together with all the kernels that it calls.

Left alone, numba makes machine code and a Python wrapper for each inner kernel, at every level.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler, types
from numba.core.registry import CPUDispatcher

_WRAPPER = "_ZN7cpython"  # how the symbol that Python calls begins


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout


class _InnerLibrary(_Library):
    """Stays LLVM's intermediate code, for callers to link."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _OuterLibrary(_Library):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not (function.is_declaration or function.name.startswith(_WRAPPER)):
                function.linkage = "internal"
        # The loops are short and each period finds the caches cold, so unrolled code is no faster.
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = True
        tuning.slp_vectorization = tuning.loop_unrolling = tuning.loop_interleaving = False
        passes = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes.getModulePassManager().run(self._final_module, passes)

    def serialize_using_object_code(self) -> tuple:
        """Nothing links to it, so the cache needs only its wrapper's name, and no intermediate code."""
        (name,) = (each.name for each in self._final_module.functions if each.name.startswith(_WRAPPER))
        stub = llvm.parse_assembly(f'define void @"{name}"() {{ ret void }}')
        return self.name, "object", (self._get_compiled_object(), stub.as_bitcode())


class _InnerCompiler(compiler.Compiler):
    def define_pipelines(self) -> list:
        state = self.state
        state.library = _InnerLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


class _OuterCompiler(compiler.Compiler):
    def define_pipelines(self) -> list:
        state = self.state
        state.library = _OuterLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _Inner(CPUDispatcher):
    def add_overload(self, result: Any) -> None:
        key = object()  # numba finds a callee by its entry point, and this has none
        self.targetctx.insert_user_function(key, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result._replace(entry_point=key)


class Kernel(CPUDispatcher):
    """Python calls this. Another kernel gets its inner twin."""

    _cache: Any

    def __init__(self, function: Callable, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options, pipeline_class=_OuterCompiler)
        self.entries: dict[tuple, Callable] = {}  # for `bind`, by their arguments' types

    @cached_property
    def _inner(self) -> Any:
        return _Inner(self.py_func, targetoptions=self.targetoptions, pipeline_class=_InnerCompiler)

    @property
    def _numba_type_(self) -> types.Dispatcher:
        return types.Dispatcher(self._inner)

"""How kernels are compiled and cached."""

import contextlib
import functools
import gc
import hashlib
import logging
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typing.templates import infer_global
from numba.extending import models, register_model


class _LinkedOnly(JITCodeLibrary):  # type: ignore[misc]
    """An inner kernel's code, which only the entry kernel that links it optimises and assembles.

    Numba would do both at each level of calls, to everything below.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        # There is no machine code in which to note the kernel's Python environment.
        self._codegen = types.SimpleNamespace(set_env=lambda name, environment: None)

    def get_pointer_to_function(self, name: str) -> int:
        self.finalize()
        return 0


class _InnerCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


# Kernels allocate nothing and never divide by zero, so they need no reference counts or checks.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER_OPTIONS: dict[str, Any] = {
    **_OPTIONS,
    "pipeline_class": _InnerCompiler,
    "no_cpython_wrapper": True,
    "forceinline": False,
}
_INLINED_OPTIONS: dict[str, Any] = {**_INNER_OPTIONS, "forceinline": True}
_homes: dict[int, str] = {}  # each kernel's module, by the kernel's id


class _Compiling(event.Listener):  # type: ignore[misc]
    """Explains the wait, the first time that a kernel is not in the cache, and shortens it."""

    explained = collected = False

    def on_start(self, compiling: Any) -> None:
        """Everybody's functions come through here, not only ours."""
        if id(compiling.data["dispatcher"]) not in _homes:
            return
        if not self.explained:
            self.explained = True
            logging.getLogger("moba_lanepush").warning(
                "LanePush is compiling the game, which takes about 20 seconds; "
                "later runs use a cache."
            )
        # Compiling makes millions of objects that stay, and the collector would walk them often.
        self.collected = gc.isenabled()
        gc.disable()

    def on_end(self, compiling: Any) -> None:
        """It comes after an error too."""
        if id(compiling.data["dispatcher"]) in _homes and self.collected:
            gc.enable()


event.register("numba:compile", _Compiling())


class _KernelType(numba.types.Dispatcher):  # type: ignore[misc]
    """Widens whole numbers at each call, so that a kernel compiles once, not once a width."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        def widened(kind: Any) -> Any:
            is_narrow = isinstance(kind, numba.types.Integer) and kind != numba.types.uint64
            return numba.types.int64 if is_narrow else kind

        return super().get_call_type(context, tuple(map(widened, args)), kws)


register_model(_KernelType)(models.OpaqueModel)


def _inner[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    # Python still calls the plain function. `register_jitable` does the same, but compiles it
    # again for each set of options that its callers have.
    vars(function)["compiled"] = compiled = numba.njit(**options)(function)  # keeps it alive
    infer_global(function, _KernelType(compiled))
    _homes[id(function)] = function.__module__
    return function


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _inner(function, _INNER_OPTIONS)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small or hot kernel into each caller. Doing so to all takes longer to compile."""
    return _inner(function, _INLINED_OPTIONS)


def cached(compiled: Any) -> Any:
    """Cache a Numba function on disk, unless no folder is writable."""
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


@functools.cache
def _sources_digest(module: str) -> str:
    """Hash the folder of every kernel that a module imports by name, directly or not."""
    reached = [module]
    for name in reached:
        imported = {_homes.get(id(value)) for value in vars(sys.modules[name]).values()}
        reached += [home for home in imported if home is not None and home not in reached]
    folders = {Path(sys.modules[name].__file__ or "").parent for name in reached}
    files = sorted({Path(__file__), *(path for each in folders for path in each.glob("*.py"))})
    checked = bytes([bool(numba.config.BOUNDSCHECK)])  # which Numba's own cache key leaves out
    return hashlib.sha256(b"".join(path.read_bytes() for path in files) + checked).hexdigest()[:16]


def entry_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile and cache a function that Python calls."""
    if numba.config.DISABLE_JIT:
        raise ImportError("LanePush's game runs only when compiled; unset NUMBA_DISABLE_JIT")
    # Numba watches only the defining file, so the cache's name covers the kernels called too.
    function.__qualname__ += f"_{_sources_digest(function.__module__)}"
    compiled = cached(numba.njit(nogil=True, **_OPTIONS)(function))
    _homes[id(compiled)] = function.__module__
    return cast(Function, compiled)

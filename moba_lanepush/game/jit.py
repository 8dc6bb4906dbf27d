"""How the game's functions are compiled and cached."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Kernels allocate nothing and never divide by zero, so they need no reference counts or checks.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INNER_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}

_SOURCES_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
).hexdigest()[:16]


def kernel(function: _Function) -> _Function:
    """Compile a function that only other kernels call."""
    return cast(_Function, numba.extending.register_jitable(**INNER_OPTIONS)(function))


def cached(compiled: Any) -> Any:
    """Cache a Numba function on disk, unless no folder is writable."""
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def entry_kernel(function: _Function) -> _Function:
    """Compile and cache a function that Python calls."""
    # Numba watches only the defining file, so the cache's name covers the kernels called too.
    function.__qualname__ += f"_{_SOURCES_DIGEST}"
    return cast(_Function, cached(numba.njit(nogil=True, **_OPTIONS)(function)))

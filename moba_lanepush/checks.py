"""Checks on the numbers and names that users pass."""

import difflib
import numbers
import os
import sys
from collections.abc import Iterable
from typing import Any


def whole_number(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int if it is a whole number within the bounds."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or value < low or (high is not None and value > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def real_number(name: str, value: Any, low: float, high: float) -> float:
    """Return `value` as a float if it is a number within the bounds."""
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_real or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def yes_or_no(name: str, value: Any) -> bool:
    """Return `value` as a bool, refusing such truthy things as the text "false"."""
    if value not in (True, False):
        raise ValueError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def require_known(what: str, name: object, choices: Iterable[str]) -> None:
    """Refuse a name that is none of the choices, and list them."""
    names = list(choices)
    if not isinstance(name, str) or name not in names:
        close = difflib.get_close_matches(str(name), names, n=1)
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        raise ValueError(f"unknown {what} {name!r}{hint}; choose from {', '.join(names)}")


def missing_extra(name: str) -> ImportError:
    """Return the error for an optional dependency that is not installed."""
    return ImportError(f"this needs the {name} extra: in a clone, run pip install '.[{name}]'")


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def worker_count(workers: int | None) -> int:
    """Return how many workers to start: by default, one for each core."""
    count = whole_number("workers", usable_cores() if workers is None else workers, 1, 4096)
    return min(count, 61) if sys.platform == "win32" else count  # its process pools' limit

"""A batch's step on several threads of its own.

Numba's pool would start a thread for every core, change torch's count, and abort a forked child.
Each thread steps its own share of the games, which so stay in its core's cache, and then helps
with the other shares. The caller therefore never waits for a helper that has not begun.
"""

import ctypes
import functools
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from moba_lanepush.engine.intrinsics import atomic_add, atomic_read
from moba_lanepush.engine.kernels import step_span
from moba_lanepush.jit import entry_kernel

_CHUNK = 16  # games claimed at a time
_SPACING = 16  # keeps each counter in a cache line of its own
_STEPPED, _FAILED = -1, -2  # the counters after those of the shares
# Waking a thread takes as long as stepping 200 games, so it first waits awake: about a millisecond.
_SPINS = 1 << 21


@entry_kernel
def _take_part(
    thread: int,
    launches: Any,
    launch: int,
    counters: Any,
    games: Any,
    setups: Any,
    layouts: Any,
    *slots: Any,
) -> bool:
    """Step the games that are left, and wait a moment; return whether the awaited came.

    Thread 0, the caller, waits for the last game. A helper waits for the next launch, which the
    caller announces only here, where it has let go of the interpreter's lock.
    """
    if thread == 0:
        atomic_add(launches, launch - atomic_read(launches))
    threads = len(layouts)
    for turn in range(threads):
        share = (thread + turn) % threads
        first, end = len(games) * share // threads, len(games) * (share + 1) // threads
        stepped, start = 0, first + atomic_add(counters[share], _CHUNK)
        while start < end:
            span = (start, min(start + _CHUNK, end))
            if not step_span(span, games, setups, layouts[thread], slots):
                atomic_add(counters[_FAILED], 1)
            stepped, start = stepped + span[1] - start, first + atomic_add(counters[share], _CHUNK)
        atomic_add(counters[_STEPPED], stepped)
    awaited, value = (counters[_STEPPED], len(games)) if thread == 0 else (launches, launch + 1)
    for _ in range(_SPINS):  # noqa: SIM110 (Numba has no generator expressions)
        if atomic_read(awaited) >= value:
            return True
    return False


@functools.lru_cache(8)
def _borrowed(address: int, shape: tuple[int, ...]) -> Any:
    """Return float32 memory as an array that does not keep it alive."""
    return np.ctypeslib.as_array(ctypes.cast(address, ctypes.POINTER(ctypes.c_float)), shape)


class Threads:
    """The caller and `count - 1` helpers. A copy, or a forked child, starts its own."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._process, self._launches = os.getpid(), np.zeros(_SPACING, np.int64)
        self._executor = ThreadPoolExecutor(self._count - 1, "lanepush")
        self._helpers: dict[int, Future[None]] = {}
        self._launch: tuple[Any, ...] = (0,)
        self._being_written: list[Any] = []

    def __reduce__(self) -> tuple[type["Threads"], tuple[int]]:
        return Threads, (self._count,)

    def _help(self, thread: int) -> None:
        while _take_part(thread, self._launches, *self._launch):
            pass

    def _wake_helpers(self) -> None:
        for thread in range(1, self._count):
            if (helper := self._helpers.get(thread)) is None or helper.done():
                self._helpers[thread] = self._executor.submit(self._help, thread)
                if helper is not None:
                    helper.result()  # raises what stopped it

    def step_games(self, games: Any, setups: Any, layouts: Any, *slots: Any) -> bool:
        """As the kernel, but `layouts` has a row for each thread: the generator draws in them."""
        if self._process != os.getpid():
            self._start_afresh()
        counters = np.zeros((self._count + 2, _SPACING), np.int64)
        # A waiting helper holds its arguments. Were the frames among them, the next step could
        # not reuse their memory, which is in the cache. An interrupted step's stay here.
        actions, frames, *results = slots
        self._being_written.append(frames)
        slots = (actions, _borrowed(frames.ctypes.data, frames.shape), *results)
        self._launch = (self._launch[0] + 1, counters, games, setups, layouts, *slots)
        self._wake_helpers()
        while not _take_part(0, self._launches, *self._launch):
            time.sleep(0)  # a helper has lost its core in mid-game
            self._wake_helpers()
        self._being_written.pop()
        return not counters[_FAILED, 0]

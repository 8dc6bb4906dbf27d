"""A batch's step on several threads.

Each thread steps its own share of the games, which so stay in its core's cache, and then helps
with the other shares: games differ in cost, and cores in speed.
"""

from typing import Any

import numpy as np
from numba import prange, types
from numba.extending import intrinsic

from moba_lanepush.game import kernels
from moba_lanepush.game.jit import kernel, threaded_kernel

_CHUNK = 16  # games claimed at a time
_COUNTER_SPACING = 16  # keeps each share's counter in a cache line of its own


@intrinsic  # type: ignore[untyped-decorator]
def _claim(typing: Any, counter: Any) -> Any:
    """Add a chunk to `counter[0]` atomically, and return its value before."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.make_array(counter)(context, builder, arguments[0]).data
        chunk = context.get_constant(types.int64, _CHUNK)
        return builder.atomic_rmw("add", address, chunk, "monotonic")

    return types.int64(counter), generate


@kernel
def _work(
    thread: np.int64,
    claimed: Any,
    games: Any,
    rules: Any,
    layouts: Any,
    seats: Any,
    scheme: int,
    attempts: int,
    ended: Any,
    actions: Any,
    frames: Any,
    rewards: Any,
    outcomes: Any,
    ticks: Any,
) -> bool:
    threads, started = len(layouts), True
    for turn in range(threads):
        share = (thread + turn) % threads
        first, end = len(games) * share // threads, len(games) * (share + 1) // threads
        while True:
            start = first + _claim(claimed[share])
            if start >= end:
                break
            part = slice(start, min(start + _CHUNK, end))
            started &= kernels.start_or_step_games(
                games[part],
                rules,
                layouts[thread],
                seats,
                scheme,
                attempts,
                ended[part],
                actions[part],
                frames[part],
                rewards[part],
                outcomes[part],
                ticks[part],
            )
    return started


@threaded_kernel
def start_or_step_games(games: Any, rules: Any, layouts: Any, *rest: Any) -> bool:
    """`layouts` has a row for each thread, because the generator draws in them."""
    claimed, started = np.zeros((len(layouts), _COUNTER_SPACING), np.int64), 0
    for thread in prange(len(layouts)):
        started += _work(np.int64(thread), claimed, games, rules, layouts, *rest)
    return started == len(layouts)

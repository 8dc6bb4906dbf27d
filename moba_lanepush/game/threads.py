"""The busiest kernels on several threads, each with its own share of the games."""

from typing import Any

from numba import prange

from moba_lanepush.game import kernels
from moba_lanepush.game.jit import inlined, threaded_kernel


@inlined
def _share(games: Any, thread: int, threads: int) -> slice:
    return slice(len(games) * int(thread) // threads, len(games) * (int(thread) + 1) // threads)


@threaded_kernel
def start_games(
    games: Any, rules: Any, layouts: Any, seats: Any, chosen: Any, attempts: int
) -> bool:
    """`layouts` has a row for each thread, because the generator draws in them."""
    started = 0
    for thread in prange(len(layouts)):
        part = _share(games, thread, len(layouts))
        started += kernels.start_games(
            games[part], rules, layouts[thread], seats, chosen[part], attempts
        )
    return started == len(layouts)


@threaded_kernel
def step_games(
    threads: int,
    games: Any,
    rules: Any,
    seats: Any,
    scheme: int,
    paused: Any,
    actions: Any,
    frames: Any,
    rewards: Any,
    outcomes: Any,
) -> None:
    for thread in prange(threads):
        part = _share(games, thread, threads)
        kernels.step_games(
            games[part],
            rules,
            seats,
            scheme,
            paused[part],
            actions[part],
            frames[part],
            rewards[part],
            outcomes[part],
        )

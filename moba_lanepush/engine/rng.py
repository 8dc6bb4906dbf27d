"""Each game's own random stream (SplitMix64, by Steele, Lea and Flood, 2014)."""

from typing import Any

import numpy as np

from moba_lanepush.jit import inlined

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@inlined
def scramble(number: int | np.uint64) -> np.uint64:
    bits = np.uint64(number)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _as_fraction(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def draw_fraction(game: Any) -> float:
    """Advance the stream and return a number in [0, 1)."""
    game.stream += _STRIDE
    return _as_fraction(scramble(game.stream))


@inlined
def draw_between(game: Any, low: int, high: int) -> int:
    """Advance the stream and return a whole number from `low` to `high`, both included."""
    return int(low + int(draw_fraction(game) * (high - low + 1)))


@inlined
def peek_fraction(game: Any, salt: int) -> float:
    """Return a number in [0, 1) that is new each tick, without advancing the stream."""
    return _as_fraction(scramble(game.stream ^ scramble(salt + 1)))


@inlined
def keyed_fraction(game: Any, salt: int, number: int) -> float:
    """Return a number in [0, 1) that depends on the game's seed and tick, not on its play."""
    this_tick = scramble(scramble(game.key + _STRIDE) ^ np.uint64(game.tick))
    return _as_fraction(scramble(scramble(this_tick + np.uint64(salt)) + np.uint64(number)))


@inlined
def seed_game(game: Any, seed: np.uint64) -> None:
    game.stream = game.key = game.origin = game.own_origin = scramble(seed)


@inlined
def open_game(game: Any) -> None:
    """Ready the stream for a new game. Copies of another's state part ways here."""
    if game.origin != game.own_origin:
        game.stream = scramble(game.stream ^ scramble(game.own_origin + _STRIDE))
        game.origin = game.own_origin
    game.key = game.stream

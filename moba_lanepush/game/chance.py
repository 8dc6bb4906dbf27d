"""Each game's own random stream (SplitMix64, by Steele, Lea and Flood, 2014)."""

from typing import Any

import numpy as np

from moba_lanepush.game.jit import inlined

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@inlined
def scramble(bits: np.uint64) -> np.uint64:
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
    return _as_fraction(scramble(game.stream ^ scramble(np.uint64(salt + 1))))

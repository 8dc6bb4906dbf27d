"""The records in which a task reaches the kernels. `tasks.packing` fills them."""

from enum import IntEnum
from typing import Any

import numpy as np

from moba_lanepush.engine.state import MAX_UNITS, PLAN, SEAT_COUNT
from moba_lanepush.engine.vocabulary import KIND_COUNT, MAX_LEVEL, Reward, Side, Term

MAX_GROUPS = 32
MAX_PIECES = 2 * MAX_UNITS  # a unit and something beneath it on every cell


class Source(IntEnum):
    """Where a layout's objects come from."""

    GROUPS = 0
    SCATTER = 1
    BOARD = 2


_BY_KIND_AND_LEVEL = (KIND_COUNT, MAX_LEVEL + 1)
SINGLE_RULES = [
    ("key_radius", np.int64),
    ("key_multiplier", np.float64),
    ("keyless_multiplier", np.float64),
    ("medicine_heal", np.int64),
    ("adrenaline_levels", np.int64),
    ("creep_pace", np.float64),
]
RULES = np.dtype(
    [
        *SINGLE_RULES,
        ("health", np.int32, _BY_KIND_AND_LEVEL),
        ("damage", np.int32, _BY_KIND_AND_LEVEL),
        ("range", np.int32, (KIND_COUNT,)),
        ("heal", np.int32, (MAX_LEVEL + 1,)),
    ],
    align=True,
)
# What holds for every game of a batch.
SETUP = np.dtype(
    [
        ("rules", RULES),
        ("weights", np.float64, (len(Reward), len(Term))),  # by the scenario's own scheme
        ("tick_limit", np.int64),  # for scenarios with one of their own, which it may undercut
        ("usual_limit", np.int64),  # for the others
        ("num_maps", np.int64),  # 0 if maps never repeat
        ("start_map", np.int64),
        ("attempts", np.int64),  # how many maps may be drawn for a game
        ("seat_count", np.int64),
        ("seats", np.int64, (SEAT_COUNT,)),  # the caller's
        ("shared", np.bool_),  # whether a side's seats share their reward and their ending
        ("autoreset", np.bool_),  # whether a step starts the games that are over
        ("counts", np.bool_),  # whether every game keeps its seats' totals
        ("no_plan", PLAN),
    ],
    align=True,
)
PIECE = np.dtype(
    [
        ("cell", np.int16),
        ("kind", np.int8),
        ("team", np.int8),
        ("level", np.int8),
        ("health", np.int16),
        ("has_key", np.bool_),
        ("group", np.int8),
    ],
    align=True,
)
_SPAN = np.dtype([("low", np.int64), ("high", np.int64)], align=True)
_SHARES = np.dtype([("low", np.float64), ("high", np.float64)], align=True)
GROUP = np.dtype(
    [
        ("number", _SPAN),
        ("levels", _SPAN),
        ("health", _SHARES),
        ("rows", _SPAN),
        ("columns", _SPAN),
        ("keys", np.int64),
        ("team", np.int64),
        ("kind_count", np.int64),
        ("kinds", np.int8, (KIND_COUNT,)),
    ],
    align=True,
)
# One scenario of a mix.
LAYOUT = np.dtype(
    [
        ("threshold", np.float64),  # the share of games drawn up to this layout
        ("source", np.int64),
        ("attacking_team", np.int64),
        ("bots", np.int64, (len(Side),)),  # these two by the first five seats, then the rest
        ("most_avatars", np.int64, (len(Side),)),
        ("goals", np.int64, (len(Side),)),
        ("tick_limit", np.int64),
        ("reward", np.int64),
        ("defenders_first", np.bool_),  # whether they take the first five seats
        ("is_lane_push", np.bool_),
        ("guards_bases", np.bool_),
        ("symmetric", np.bool_),
        ("mirror", np.bool_),
        ("flips", np.int8, (2,)),  # of the map being drawn: its rows, and its columns
        ("is_extended", np.bool_),
        ("plan", PLAN),
        ("scatter", _SPAN),
        ("group_count", np.int64),
        ("groups", GROUP, (MAX_GROUPS,)),
        ("piece_count", np.int64),
        ("pieces", PIECE, (MAX_PIECES,)),  # a board's objects, or room for drawn ones
    ],
    align=True,
)
# Records have no static type: these names say which dtype a kernel expects.
type RulesRecord = Any
type Setup = Any
type Layout = Any

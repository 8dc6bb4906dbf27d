"""A batch's units as records for users."""

from typing import Any

import numpy as np

from moba_lanepush.engine.batch import GameBatch, Records
from moba_lanepush.engine.cells import column_of, row_of
from moba_lanepush.engine.state import MAX_UNITS, NOBODY
from moba_lanepush.engine.vocabulary import MAX_AVATARS

_COPIED = ("kind", "team", "level", "health", "action", "has_key")
_DERIVED = ("game", "id", "row", "column", "full_health", "seat", "respawns_in")
UNIT_RECORD = np.dtype(
    [(name, np.bool_ if name == "has_key" else np.int32) for name in (*_DERIVED, *_COPIED)]
)


def unit_records(batch: GameBatch, chosen: slice = slice(None)) -> Records:
    """Return the units that live, will respawn, or died in the last tick, game after game."""
    games = batch.games[chosen]
    indices, ids = np.nonzero(np.arange(MAX_UNITS) < games["unit_count"][:, None])
    units = games["units"][indices, ids]
    respawns = (games["is_extended"] & (games["plan"]["first_respawn"] > 0))[indices]
    waits = respawns & (units["health"] == 0) & (units["seat"] != NOBODY)
    records = np.zeros(len(units), UNIT_RECORD)
    for name in _COPIED:
        records[name] = units[name]
    records["game"], records["id"] = indices, ids
    cells: Any = units["cell"]
    records["row"], records["column"] = row_of(cells), column_of(cells)
    records["full_health"] = batch.setups["rules"]["health"][0, units["kind"], units["level"]]
    defends = units["team"] != games["attacking_team"][indices]
    rank = units["seat"] % MAX_AVATARS
    records["seat"] = np.where(units["seat"] == NOBODY, NOBODY, defends * MAX_AVATARS + rank)
    left = games["respawn_at"][indices, units["seat"]] - games["tick"][indices]
    records["respawns_in"] = waits * np.maximum(left, 1)
    listed: Records = records[(units["health"] > 0) | (units["change"] < 0) | waits]
    return listed

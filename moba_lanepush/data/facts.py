"""Named facts: what matters for control, computed from a frame alone.

The `control` objective ties an embedding's first dimensions to them. None is a decision.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from moba_lanepush.engine.frames import as_frames, read_channel
from moba_lanepush.engine.state import is_avatar, is_structure, is_walker, other_team
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    FRAME_SHAPE,
    MAX_RANGE,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Channel,
    Floats,
    Kind,
)
from moba_lanepush.jit import entry_kernel, kernel
from moba_lanepush.tasks.rules import Rules

FACT_NAMES = (
    *("structure_row", "structure_column", "structure_nearness", "structure_health"),
    "enemy_nearness",
    *("key_row", "key_column", "key_nearness"),
    *("ally_row", "ally_column", "allies_row", "allies_column", "allied_creeps"),
    *("own_health", "own_range", "own_key"),
    *("blocked_up", "blocked_down", "blocked_left", "blocked_right"),
)
_UNSEEN = 99
# Being able to hit the structure is rare at first. Unless it stands out, PPO unlearns that attack
# on the way there, and then hides from the tower.
_STRUCTURE_IN_REACH = 3.0
_RANGES = np.array(
    [Rules().range(kind) for kind in Kind]
)  # as data: the cache cannot see them change


@kernel
def _read(frame: Any, row: int, column: int, channel: Channel) -> int:
    return read_channel(frame[row, column], channel)


@kernel
def _span(offset: tuple[int, int]) -> int:
    return max(abs(offset[0]), abs(offset[1]))


@kernel
def _nearer(best: tuple[int, int], offset: tuple[int, int]) -> tuple[int, int]:
    closer = offset[0] ** 2 + offset[1] ** 2 < best[0] ** 2 + best[1] ** 2
    return offset if closer else best


@kernel
def _direction(cells: int) -> float:
    return 0.0 if cells == _UNSEEN else min(max(cells / 2, -1.0), 1.0)


@kernel
def _sighting(offset: tuple[int, int], reach: int) -> tuple[float, float, float]:
    """Nearness is 1 within reach; beyond, it falls from below a half to 0 out of sight."""
    span = _span(offset)
    nearness = 1.0 if span <= reach else max(0.5 - 0.1 * (span - reach), 0.0)
    return _direction(offset[0]), _direction(offset[1]), nearness


@kernel
def _siege(frame: Any, offset: tuple[int, int], reach: int) -> tuple[float, float, float, float]:
    if offset[0] == _UNSEEN:
        return 0.0, 0.0, 0.0, 0.0
    nearness = _STRUCTURE_IN_REACH if _span(offset) <= reach else 2 * _sighting(offset, reach)[2]
    health = frame[CENTRE_ROW + offset[0], CENTRE_COLUMN + offset[1], Channel.HEALTH.value]
    return offset[0] / 3, offset[1] / 3, nearness, 1.0 * health


@kernel
def _blocked(frame: Any, down: int, right: int) -> float:
    kind = _read(frame, CENTRE_ROW + down, CENTRE_COLUMN + right, Channel.OBJECT)
    return 1.0 * (kind == Kind.WALL or kind == Kind.BREAKABLE_WALL or kind >= Kind.CREEP)


@entry_kernel
def _write_facts(frames: Any, ranges: Any, facts: Any) -> None:
    for index in range(len(frames)):
        frame = frames[index]
        team = _read(frame, CENTRE_ROW, CENTRE_COLUMN, Channel.ALLIANCE)
        own_key = _read(frame, CENTRE_ROW, CENTRE_COLUMN, Channel.TOWER_KEY)
        own_kind = _read(frame, CENTRE_ROW, CENTRE_COLUMN, Channel.OBJECT)
        own_range = ranges[own_kind] if is_avatar(own_kind) else 0
        structure = enemy = key = ally = (_UNSEEN, _UNSEEN)
        allies_row = allies_column = creeps = 0
        for row in range(VIEW_ROWS):
            for column in range(VIEW_COLUMNS):
                kind = _read(frame, row, column, Channel.OBJECT)
                if kind < Kind.KEY:
                    continue
                offset = (row - CENTRE_ROW, column - CENTRE_COLUMN)
                alliance = _read(frame, row, column, Channel.ALLIANCE)
                own_creep = kind == Kind.CREEP and alliance == team
                carries = _read(frame, row, column, Channel.TOWER_KEY) == 1
                if alliance == other_team(team) and is_structure(kind):
                    structure = _nearer(structure, offset)
                if alliance == other_team(team) and is_walker(kind):
                    enemy = _nearer(enemy, offset)
                if not own_key and (kind == Kind.KEY or (own_creep and carries)):
                    key = _nearer(key, offset)
                # Allies walk to the structure, so they show the way while it is out of sight.
                if alliance == team and is_walker(kind) and _span(offset) > 0:
                    ally = _nearer(ally, offset)
                    allies_row, allies_column = allies_row + offset[0], allies_column + offset[1]
                creeps += own_creep
        values = (
            *_siege(frame, structure, own_range),
            _sighting(enemy, own_range)[2],
            *_sighting(key, 1),
            _direction(ally[0]),
            _direction(ally[1]),
            allies_row / 4,
            allies_column / 4,
            creeps / 2,
            2.0 * frame[CENTRE_ROW, CENTRE_COLUMN, Channel.HEALTH.value],
            own_range / MAX_RANGE,
            1.0 * own_key,
            _blocked(frame, -1, 0),
            _blocked(frame, 1, 0),
            _blocked(frame, 0, -1),
            _blocked(frame, 0, 1),
        )
        for fact in range(len(values)):
            facts[index, fact] = values[fact]


def frame_facts(frames: ArrayLike) -> Floats:
    """Return the facts of `FACT_NAMES` for one frame or a batch, under the default rules."""
    array = as_frames(frames)
    batch = np.ascontiguousarray(array.reshape(-1, *FRAME_SHAPE))
    facts = np.empty((len(batch), len(FACT_NAMES)), np.float32)
    _write_facts(batch, _RANGES, facts)
    return facts.reshape(*array.shape[:-3], len(FACT_NAMES))

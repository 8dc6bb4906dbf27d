"""Successor features: how much nearer each class of object comes as the avatar walks each way.

The `successor` objective ties an embedding's first dimensions to what a frame predicts of them.
"""

from typing import Any

import numpy as np

from moba_lanepush.data.transitions import Transitions
from moba_lanepush.engine.frames import read_channel
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    NEUTRAL,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Action,
    Channel,
    Floats,
    Integers,
    Kind,
)
from moba_lanepush.jit import entry_kernel, inlined, kernel

MOVES = (Action.UP, Action.DOWN, Action.LEFT, Action.RIGHT)
BRANCHES, TICKS = (*MOVES, Action.ATTACK_UNIT, Action.WAIT), 5
CLASSES = (
    *("wall", "bush", "medicine", "adrenaline", "key", "neutral_creep"),
    *("allied_creep", "enemy_creep", "allied_avatar", "enemy_avatar"),
    *("allied_structure", "enemy_structure"),
)
# Those that an attack on a unit can hurt.
_VICTIMS = ("neutral_creep", "enemy_creep", "enemy_avatar")
_OWN = (Channel.HEALTH, Channel.LEVEL, Channel.TOWER_KEY)
SUCCESSOR_NAMES = (
    *(f"{name}_{way}" for way in ("down", "right") for name in CLASSES),
    *(f"blocked_{move.name.lower()}" for move in MOVES),
    *(f"can_{action.name.lower()}" for action in Action if action > Action.RIGHT),
    *(f"hits_{name}" for name in _VICTIMS),
    *(f"own_{channel.name.lower()}" for channel in _OWN),
)
_KEY, _NEUTRAL_CREEP, _CREEP, _AVATAR, _STRUCTURE = map(
    CLASSES.index, ("key", "neutral_creep", "allied_creep", "allied_avatar", "allied_structure")
)
_DISCOUNT, _FAR = 0.7, 10
# So that each is of order one where it applies.
_APPROACH_GAIN, _OWN_GAINS = 2.5, np.array([2, 1, 1], np.float32)


@inlined
def _class_of(cell: Any, own_team: int) -> int:
    kind, team = read_channel(cell, Channel.OBJECT), read_channel(cell, Channel.ALLIANCE)
    if kind <= Kind.KEY:
        return max(kind - Kind.BREAKABLE_WALL.value, 0)
    if team == NEUTRAL:
        return _NEUTRAL_CREEP
    allied = _CREEP if kind == Kind.CREEP else _AVATAR if kind < Kind.TOWER else _STRUCTURE
    return allied if team == own_team else allied + 1


@kernel
def _look(frame: Any, nearness: Any) -> None:
    """Add each object, and a key that it carries, to its class: the nearer, the more."""
    own_team = read_channel(frame[CENTRE_ROW, CENTRE_COLUMN], Channel.ALLIANCE)
    for row in range(VIEW_ROWS):
        for column in range(VIEW_COLUMNS):
            cell, steps = frame[row, column], abs(row - CENTRE_ROW) + abs(column - CENTRE_COLUMN)
            if cell[Channel.OBJECT.value] > 0 and steps > 0:
                share = (1 - steps / _FAR) ** 3
                nearness[_class_of(cell, own_team)] += share
                nearness[_KEY] += share * cell[Channel.TOWER_KEY.value]


@entry_kernel
def _write_nearness(frames: Any, actions: Any, later: Any, nearness: Any) -> None:
    """Write how near each class is after each tick of each walk.

    What the avatar steps on counts fully from then on, or an item would vanish as it is reached.
    """
    for index in range(len(frames)):
        for branch in range(nearness.shape[1]):
            before = frames[index]
            for tick in range(actions.shape[2]):
                action = actions[index, branch, tick]
                row = CENTRE_ROW + (action == Action.DOWN) - (action == Action.UP)
                column = CENTRE_COLUMN + (action == Action.RIGHT) - (action == Action.LEFT)
                if Kind.BUSH <= read_channel(before[row, column], Channel.OBJECT) <= Kind.KEY:
                    for since in range(tick, actions.shape[2]):
                        nearness[index, branch, since, _class_of(before[row, column], NEUTRAL)] += 1
                before = later[index, branch, tick]
                _look(before, nearness[index, branch, tick])


@entry_kernel
def _write_health(frames: Any, health: Any) -> None:
    """Write the health that each class has in all."""
    for index in range(len(frames)):
        own_team = read_channel(frames[index, CENTRE_ROW, CENTRE_COLUMN], Channel.ALLIANCE)
        for row in range(VIEW_ROWS):
            for column in range(VIEW_COLUMNS):
                cell = frames[index, row, column]
                if cell[Channel.HEALTH.value] > 0:
                    health[index, _class_of(cell, own_team)] += read_channel(cell, Channel.HEALTH)


def _class_health(frames: Floats) -> Integers:
    health = np.zeros((len(frames), len(CLASSES)), np.int64)
    _write_health(frames, health)
    return health


def successor_features(transitions: Transitions) -> Floats:
    """Return a noisy sample of `SUCCESSOR_NAMES` for transitions along `BRANCHES`."""
    frames, masks, actions, later = transitions
    nearness = np.zeros((len(frames), len(MOVES), actions.shape[2], len(CLASSES)), np.float32)
    _write_nearness(frames, actions, later, nearness)
    weights = _DISCOUNT ** np.arange(actions.shape[2], dtype=np.float32)
    approach = _APPROACH_GAIN * weights / weights.sum() @ nearness
    up, down, left, right = approach.swapaxes(0, 1)
    own = frames[:, CENTRE_ROW, CENTRE_COLUMN, _OWN] * _OWN_GAINS
    attacked, waited = map(_class_health, later[:, len(MOVES) :, 0].swapaxes(0, 1))
    hits = (attacked < waited)[:, list(map(CLASSES.index, _VICTIMS))]
    blocked, able = ~masks[:, MOVES], masks[:, Action.RIGHT + 1 :]
    return np.hstack([down - up, right - left, blocked, able, hits, own], dtype=np.float32)

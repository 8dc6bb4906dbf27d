"""The names, codes and sizes that every other part shares."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

MAP_ROWS, MAP_COLUMNS = 13, 15
VIEW_ROWS, VIEW_COLUMNS = 7, 9
CENTRE_ROW, CENTRE_COLUMN = VIEW_ROWS // 2, VIEW_COLUMNS // 2
MAX_HEALTH = 5000
MAX_LEVEL = 20
MAX_RANGE = CENTRE_ROW
MAX_AVATARS = 5
TICK_LIMIT = 200
NEUTRAL = 0
PIXEL_CELL_SIZE = 16
RENDER_FPS = 6
THEME_NAMES = ("dark", "light")

type Floats = NDArray[np.float32]
type Flags = NDArray[np.bool_]
type Integers = NDArray[np.int64]


class Kind(IntEnum):
    """What a cell shows. The object channel holds this code divided by 14."""

    VOID = 0
    WALL = 1
    BREAKABLE_WALL = 2
    BUSH = 3
    MEDICINE = 4
    ADRENALINE = 5
    KEY = 6
    CREEP = 7
    ATTACKER = 8
    SUPPORT = 9
    DEFENDER = 10
    JUNGLE = 11
    FIGHTER = 12
    TOWER = 13
    BASE = 14


class Channel(IntEnum):
    """The last axis of a frame."""

    OBJECT = 0
    HEALTH = 1
    LEVEL = 2
    TOWER_KEY = 3
    ALLIANCE = 4


class Action(IntEnum):
    """What an avatar can do in a tick."""

    WAIT = 0
    UP = 1
    DOWN = 2
    LEFT = 3
    RIGHT = 4
    ATTACK_UNIT = 5
    ATTACK_STRUCTURE = 6
    USE = 7


class Outcome(IntEnum):
    """How an episode ended for an agent. A time-out stays `UNDECIDED`."""

    UNDECIDED = 0
    STRUCTURE_FELL = 1
    ATTACKERS_DEAD = 2
    AGENT_DIED = 3
    # In scenarios with goals of their own:
    WON = 4
    LOST = 5
    DRAWN = 6


class Goal(IntEnum):
    """What a side must do to win. From `OUTLAST` on, they are judged at the tick limit."""

    NONE = 0
    DESTROY = 1
    RAZE = 2
    KILL = 3
    REACH = 4
    CLEAR = 5
    OUTLAST = 6
    LAST_HITS = 7
    LEVELS = 8


class Event(IntEnum):
    """What `events()` reports."""

    HIT = 0
    HEAL = 1
    KILL = 2
    LAST_HIT = 3
    DEATH = 4
    MEDICINE = 5
    ADRENALINE = 6
    KEY = 7
    KEY_DROP = 8


class Term(IntEnum):
    """What a reward can weigh. A game keeps each seat's totals of those before `TICK`."""

    KILL = 0
    DEATH = 1
    LAST_HIT = 2
    NEUTRAL_KILL = 3
    DAMAGE = 4
    CREEP_DAMAGE = 5
    STRUCTURE_DAMAGE = 6
    DAMAGE_TAKEN = 7
    HEALING = 8
    MEDICINE = 9
    ADRENALINE = 10
    KEY = 11
    TICK = 12
    WIN = 13
    LOSS = 14
    PROGRESS = 15


class Side(IntEnum):
    """A team's role; either team may attack."""

    ATTACKERS = 0
    DEFENDERS = 1


class Bot(IntEnum):
    """The scripts that can drive an avatar."""

    IDLE = 0
    RANDOM = 1
    RUSH = 2
    EXPERT = 3
    REFLEX = 4


class Reward(IntEnum):
    """The reward schemes."""

    SHAPED = 0
    SPARSE = 1
    BOLD = 2


FRAME_SHAPE = (VIEW_ROWS, VIEW_COLUMNS, len(Channel))
TORCH_FRAME_SHAPE = (len(Channel), VIEW_ROWS, VIEW_COLUMNS)
MAP_SHAPE = (MAP_ROWS, MAP_COLUMNS, len(Channel))
ACTION_COUNT = len(Action)
KIND_COUNT = len(Kind)
TEAM_COUNT = 3
TOTAL_COUNT = Term.TICK.value
# A channel holds its whole number divided by this.
CHANNEL_SCALES = (KIND_COUNT - 1, MAX_HEALTH, MAX_LEVEL, 1, TEAM_COUNT - 1)

GLYPHS = ("X", "W", "Wb", "Bu", "M", "Ad", "K", "C", "A", "S", "D", "J", "F", "T", "B")
AVATARS = (Kind.ATTACKER, Kind.SUPPORT, Kind.DEFENDER, Kind.JUNGLE, Kind.FIGHTER)
STRUCTURES = (Kind.TOWER, Kind.BASE)
WALKERS = (Kind.CREEP, *AVATARS)
UNITS = (*WALKERS, *STRUCTURES)
MORTALS = (Kind.BREAKABLE_WALL, *UNITS)
BOT_NAMES = tuple(bot.name.lower() for bot in Bot)
WINNING_OUTCOMES = (Outcome.STRUCTURE_FELL, Outcome.ATTACKERS_DEAD)  # by side


def member_named[Member: IntEnum](choices: type[Member], name: object) -> Member:
    """Return the member with this lower-case name, or say which names there are."""
    if isinstance(name, choices):
        return name
    if isinstance(name, str) and name.upper() in choices.__members__:
        return choices[name.upper()]
    names = ", ".join(member.name.lower() for member in choices)
    raise ValueError(f"unknown {choices.__name__.lower()} {name!r}; choose from {names}")

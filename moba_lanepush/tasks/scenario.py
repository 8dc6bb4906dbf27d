"""Scenarios: plain data that says what is placed, what wins, and which bots play."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from moba_lanepush.checks import require_known, whole_number
from moba_lanepush.engine.records import MAX_GROUPS
from moba_lanepush.engine.state import MAX_SPAWNERS
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_AVATARS,
    MAX_HEALTH,
    MAX_LEVEL,
    STRUCTURES,
    UNITS,
    Bot,
    Goal,
    Kind,
    Reward,
    Side,
    member_named,
)
from moba_lanepush.tasks.goals import Census, require_reachable
from moba_lanepush.tasks.groups import MAX_TICKS, Group, Spawner, from_fields, span

_MIDDLE = MAP_COLUMNS // 2
_PARTS = {"attackers": Group, "defenders": Group, "clutter": Group, "spawners": Spawner}
_NAMES: dict[str, Any] = {
    **dict.fromkeys(("teammate_bot", "opponent_bot"), Bot),
    **dict.fromkeys(("attackers_goal", "defenders_goal"), Goal),
    "side": Side,
    "reward": Reward,
}


def _left_half(part: Any, is_neutral: bool) -> Any:
    """Return a group or spawner within the half that a symmetric scenario describes."""
    (left, right), last = part.columns, _MIDDLE - (not is_neutral)
    if left > last:
        raise ValueError(
            f"a symmetric scenario describes its left half, up to column {last}, not {part.columns}"
        )
    return dataclasses.replace(part, columns=(left, min(right, last)))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Scenario:
    """What a game starts from, and how it is won. Unless its goals say otherwise, a lane push.

    Attributes:
        attackers: The groups of team 1. In a lane push they need an avatar and a creep with a key.
        defenders: The groups of team 2. In a lane push they need a structure.
        clutter: Terrain, items and neutral creeps.
        scatter: Instead of groups, how many objects to scatter as the paper does.
        board: Instead of either, a drawing.
        teammate_bot: The script of the other avatars on an agent's side.
        opponent_bot: The script of the avatars on a side without agents.
        attackers_goal: The name of a `Goal`.
        defenders_goal: Likewise.
        side: Whom an agent plays unless it is told.
        reward: The scheme that it is paid by unless it is told.
        tick_limit: How long a game lasts at most; by default as long as the env allows.
        spawners: What is placed as the game goes on.
        respawn: For how many ticks an avatar stays dead, or a pair for the first tick and the last.
            By default it is for good.
        last_hits_a_level: How many last hits give an avatar a level; 0 for none.
        levels_a_kill: How many levels it gains by killing an avatar.
        guarded_bases: Whether a base cannot be hurt while a tower of its team stands.
        overtime: The tick from which structures that can be hurt take `overtime_damage` each tick.
        overtime_damage: By default none.
        mirror: Whether each map is mirrored at random, top to bottom and left to right.
        symmetric: Whether the defenders' half is the attackers' mirror image, and each side sees
            itself as team 1 in that half. Groups and spawners then describe the left half.
    """

    attackers: Sequence[Group] = ()
    defenders: Sequence[Group] = ()
    clutter: Sequence[Group] = ()
    scatter: tuple[int, int] | None = None
    board: str | None = None
    teammate_bot: str = "expert"
    opponent_bot: str = "rush"
    attackers_goal: str = "destroy"
    defenders_goal: str = "kill"
    side: str = "attackers"
    reward: str = "shaped"
    tick_limit: int | None = None
    spawners: Sequence[Spawner] = ()
    respawn: int | tuple[int, int] | None = None
    last_hits_a_level: int = 0
    levels_a_kill: int = 0
    guarded_bases: bool = False
    overtime: int = 0
    overtime_damage: int = 0
    mirror: bool = False
    symmetric: bool = False

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, kind in _PARTS.items():
            parts = fields[name] if isinstance(fields[name], list | tuple) else [fields[name]]
            fields[name] = tuple(
                part if isinstance(part, kind) else from_fields(kind, part) for part in parts
            )
        for name, choices in _NAMES.items():
            fields[name] = member_named(choices, fields[name]).name.lower()
        self._check_mechanics()
        if self.scatter is not None:
            fields["scatter"] = span(
                "scatter", self.scatter, whole_number, 3, MAP_ROWS * MAP_COLUMNS
            )
            if self.symmetric or not self.is_lane_push:
                raise ValueError("scattered maps are lane pushes; use groups for any other game")
        if self.board is not None and not isinstance(self.board, str):
            raise TypeError(f"a board is the drawing's text, not {self.board!r}; read the file")
        has_groups = bool(self.attackers or self.defenders or self.clutter)
        if has_groups + (self.scatter is not None) + (self.board is not None) != 1:
            raise ValueError("a scenario takes exactly one of: groups, scatter, board")
        if self.symmetric:
            self._keep_left_half()
        if has_groups:
            self._check_groups()

    @staticmethod
    def named(name: str) -> "Scenario":
        """Return a built-in scenario, to use or to vary with `dataclasses.replace`."""
        from moba_lanepush.tasks.presets import PRESETS  # they are built from this class

        require_known("scenario", name, PRESETS)
        return PRESETS[name]

    @property
    def goals(self) -> tuple[Goal, Goal]:
        """Each side's goal."""
        return member_named(Goal, self.attackers_goal), member_named(Goal, self.defenders_goal)

    @property
    def is_lane_push(self) -> bool:
        """Whether its goals are the usual ones."""
        return self.goals == (Goal.DESTROY, Goal.KILL)

    def on_board(self, board: str) -> "Scenario":
        """Return the same game, played from a drawing as it is drawn."""
        maps: dict[str, Any] = {"attackers": (), "defenders": (), "clutter": (), "scatter": None}
        return dataclasses.replace(self, **maps, board=board, mirror=False)

    def most(self, kinds: Sequence[Kind], side: Side | None) -> int:
        """Return how many objects of these kinds its groups can give a side, or `None` nobody."""
        own = self.attackers if side == Side.ATTACKERS or self.symmetric else self.defenders
        return sum(group.most(kinds) for group in (self.clutter if side is None else own))

    def require_goals(self, placed: Census) -> None:
        """Refuse goals that cannot be met with what is placed at the start, and what is spawned."""

        def census(kinds: Sequence[Kind], side: Side | None) -> int:
            owner = None if side is None else "attackers" if self.symmetric else side.name.lower()
            return placed(kinds, side) + sum(
                Kind[each.kind.upper()] in kinds and each.side == owner for each in self.spawners
            )

        require_reachable(self.goals, census, self.tick_limit)

    def _check_mechanics(self) -> None:
        fields = vars(self)
        if self.tick_limit is not None:
            fields["tick_limit"] = whole_number("tick_limit", self.tick_limit, 1, MAX_TICKS)
        if self.respawn is not None:
            fields["respawn"] = first, last = span(
                "respawn", self.respawn, whole_number, 1, MAX_TICKS
            )
            if first != last and self.tick_limit is None:
                raise ValueError("a respawn that grows until the last tick needs a tick_limit")
        for name in ("last_hits_a_level", "levels_a_kill"):
            fields[name] = whole_number(name, fields[name], 0, MAX_LEVEL)
        fields["overtime"] = whole_number("overtime", self.overtime, 0, MAX_TICKS)
        fields["overtime_damage"] = whole_number(
            "overtime_damage", self.overtime_damage, 0, MAX_HEALTH
        )
        for name in ("guarded_bases", "mirror", "symmetric"):
            if not isinstance(fields[name], bool):
                raise ValueError(f"{name} must be true or false, not {fields[name]!r}")
        if len(self.spawners) > (most := MAX_SPAWNERS // (1 + self.symmetric)):
            raise ValueError(f"this scenario has at most {most} spawners, not {len(self.spawners)}")
        for spawner in self.spawners:
            if self.tick_limit is not None and spawner.first >= self.tick_limit:
                raise ValueError(
                    f"a spawner's first tick, {spawner.first}, is after the game's end"
                )

    def _keep_left_half(self) -> None:
        if self.defenders or any(spawner.side == "defenders" for spawner in self.spawners):
            raise ValueError(
                "a symmetric scenario's defenders mirror its attackers; leave them out"
            )
        vars(self).update(
            attackers=tuple(_left_half(group, False) for group in self.attackers),
            clutter=tuple(_left_half(group, True) for group in self.clutter),
            spawners=tuple(_left_half(each, each.side is None) for each in self.spawners),
        )

    def _check_groups(self) -> None:
        if len(self.attackers) + len(self.defenders) + len(self.clutter) > MAX_GROUPS:
            raise ValueError(f"a scenario has at most {MAX_GROUPS} groups")
        for side, groups in zip(Side, (self.attackers, self.defenders), strict=True):
            name = side.name.lower()
            if any(not group.choices() <= set(UNITS) for group in groups):
                raise ValueError(f"the {name} field only units; terrain and items are clutter")
            if (most := self.most(AVATARS, side)) > MAX_AVATARS:
                raise ValueError(f"the {name} can have {most} avatars; the limit is {MAX_AVATARS}")
        if self.most(AVATARS + STRUCTURES, None):
            raise ValueError("clutter is neutral, so it cannot hold avatars or structures")
        self.require_goals(self.most)
        has_key = any(group.most([Kind.CREEP]) and group.keys for group in self.attackers)
        if self.is_lane_push and not has_key and not any(each.keys for each in self.spawners):
            raise ValueError(
                "a lane push needs a creep with a key among the attackers, such as "
                "Group('creep', keys=1)"
            )

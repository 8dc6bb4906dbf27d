"""Scenarios as the records that the generator reads."""

import dataclasses
from collections.abc import Mapping, Sequence
from enum import IntEnum
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from moba_lanepush.game.boards import PIECE, Board, read_board
from moba_lanepush.game.checks import real_number
from moba_lanepush.game.rules import Rules
from moba_lanepush.game.scenario import MAX_GROUPS, Group, Scenario, from_fields
from moba_lanepush.game.state import MAX_UNITS
from moba_lanepush.game.vocabulary import (
    AVATARS,
    KIND_COUNT,
    MAX_AVATARS,
    NEUTRAL,
    Bot,
    Side,
    member_named,
)

MAX_SCENARIOS = 1_000
MAX_PIECES = 2 * MAX_UNITS  # a unit and something beneath it on every cell


class Source(IntEnum):
    """Where a layout's objects come from."""

    GROUPS = 0
    SCATTER = 1
    BOARD = 2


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
LAYOUT = np.dtype(
    [
        ("threshold", np.float64),  # in a mix, the share of games drawn up to this layout
        ("source", np.int64),
        ("attacking_team", np.int64),
        ("bots", np.int64, (len(Side),)),
        ("most_avatars", np.int64, (len(Side),)),
        ("scatter", _SPAN),
        ("group_count", np.int64),
        ("groups", GROUP, (MAX_GROUPS,)),
        ("piece_count", np.int64),
        ("pieces", PIECE, (MAX_PIECES,)),  # a board's objects, or room for drawn ones
    ],
    align=True,
)
Layout: TypeAlias = Any
ScenarioLike: TypeAlias = str | Scenario | Mapping[Any, Any] | Sequence[Any]
Mix: TypeAlias = tuple[tuple[Scenario, float], ...]


def _as_scenario(scenario: Any) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    if isinstance(scenario, Mapping):
        return from_fields(Scenario, scenario)
    return Scenario.named(scenario)


def as_mix(scenario: ScenarioLike, board: str | None = None) -> Mix:
    """Return the weighted scenarios that `scenario=` and `board=` arguments mean.

    A mix is a dict from scenario to weight, or a list of scenarios or (scenario, weight) pairs.
    """
    entries: list[Any]
    if isinstance(scenario, Mapping) and all(isinstance(v, Real) for v in scenario.values()):
        entries = list(scenario.items())
    else:
        entries = list(scenario) if isinstance(scenario, list | tuple) else [scenario]
    if len(entries) > MAX_SCENARIOS:
        raise ValueError(f"a mix has at most {MAX_SCENARIOS:,} scenarios, not {len(entries):,}")
    mix = []
    for entry in entries:
        is_pair = isinstance(entry, list | tuple) and len(entry) == 2
        choice, weight = entry if is_pair else (entry, 1)
        chosen = _as_scenario(choice)
        if board is not None:
            chosen = Scenario(
                board=board, teammate_bot=chosen.teammate_bot, opponent_bot=chosen.opponent_bot
            )
        if real_number("a scenario's weight", weight, 0, 1e18) > 0:
            mix.append((chosen, float(weight)))
    if not mix:
        raise ValueError("a mix needs at least one scenario with a weight above 0")
    return tuple(mix)


def _pack_group(record: Any, group: Group, team: int) -> None:
    kinds = sorted(group.choices())
    record["kinds"][: len(kinds)], record["kind_count"] = kinds, len(kinds)
    record["number"], record["team"] = group.count, team
    for name in ("levels", "health", "rows", "columns", "keys"):
        record[name] = getattr(group, name)


def _pack_board(record: Any, board: Board) -> None:
    record["source"], record["attacking_team"] = Source.BOARD, board.attacking_team
    record["pieces"][: len(board.pieces)], record["piece_count"] = board.pieces, len(board.pieces)
    record["most_avatars"] = [board.count(AVATARS, side) for side in Side]


def _pack_groups(record: Any, scenario: Scenario) -> None:
    parts = {1: scenario.attackers, 2: scenario.defenders, NEUTRAL: scenario.clutter}
    teamed = [(group, team) for team, groups in parts.items() for group in groups]
    for slot, (group, team) in zip(record["groups"], teamed, strict=False):
        _pack_group(slot, group, team)
    record["source"], record["attacking_team"] = Source.GROUPS, 1
    record["group_count"] = len(teamed)
    record["most_avatars"] = [sum(g.most(AVATARS) for g in parts[team]) for team in (1, 2)]


def pack_mix(mix: Mix, rules: Rules, sides: set[Side]) -> NDArray[np.void]:
    """Return one layout a scenario, for games with agents on these sides."""
    agent_side = min(sides) if len(sides) == 1 else None
    layouts = np.zeros(len(mix), LAYOUT)
    weights = np.cumsum([weight for _, weight in mix])
    layouts["threshold"] = weights / weights[-1]
    for record, (scenario, _) in zip(layouts, mix, strict=True):
        teammate, opponent = scenario.teammate_bot, scenario.opponent_bot
        record["bots"] = [member_named(Bot, teammate if s in sides else opponent) for s in Side]
        if scenario.board is not None:
            _pack_board(record, read_board(scenario.board, rules, agent_side))
        elif scenario.scatter is not None:
            record["source"], record["scatter"] = Source.SCATTER, scenario.scatter
            record["most_avatars"] = MAX_AVATARS
        else:
            _pack_groups(record, scenario)
    return layouts


def describe_scenario(scenario: ScenarioLike) -> Any:
    """Return a scenario or mix as JSON data that `scenario=` accepts."""
    if isinstance(scenario, str):
        return scenario
    return [[dataclasses.asdict(choice), weight] for choice, weight in as_mix(scenario)]

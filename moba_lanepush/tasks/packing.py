"""Tasks as the records that the kernels read."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from moba_lanepush.engine.batch import Records
from moba_lanepush.engine.records import LAYOUT, RULES, SETUP, SINGLE_RULES, Source
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    MAX_AVATARS,
    MAX_LEVEL,
    MORTALS,
    NEUTRAL,
    Bot,
    Reward,
    Side,
    member_named,
)
from moba_lanepush.tasks.boards import Board, read_board
from moba_lanepush.tasks.mixes import as_mix
from moba_lanepush.tasks.rules import Rules
from moba_lanepush.tasks.scenario import Group, Scenario
from moba_lanepush.tasks.task import Task


@functools.lru_cache(maxsize=16)
def _pack_rules(rules: Rules) -> Any:
    record, levels = np.zeros(1, RULES)[0], range(MAX_LEVEL + 1)
    for name, _ in SINGLE_RULES:
        record[name] = getattr(rules, name)
    for kind in MORTALS:
        record["health"][kind] = [rules.health(kind, level) for level in levels]
        record["damage"][kind] = [rules.damage(kind, level) for level in levels]
        record["range"][kind] = rules.range(kind)
    record["heal"] = [rules.heal(level) for level in levels]
    return record


def pack_setup(task: Task, seats: Sequence[int], shared: bool, autoreset: bool) -> Records:
    """Return the one-record array of what holds for every game."""
    setups = np.zeros(1, SETUP)
    setup = setups[0]
    setup["rules"], setup["reward"] = _pack_rules(task.rules), member_named(Reward, task.reward)
    setup["tick_limit"] = task.tick_limit
    setup["num_maps"], setup["start_map"] = task.num_maps, task.start_map
    setup["seats"][: len(seats)], setup["seat_count"] = seats, len(seats)
    setup["shared"], setup["autoreset"] = shared, autoreset
    return setups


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


def pack_layouts(task: Task, bots: Mapping[Side, Bot], seated: bool = True) -> Records:
    """Return a layout for each scenario. `bots` replace the scenarios' own on their sides."""
    mix, sides = as_mix(task.scenario), task.sides if seated else ()
    agent_side = sides[0] if len(sides) == 1 else None
    layouts = np.zeros(len(mix), LAYOUT)
    weights = np.cumsum([weight for _, weight in mix])
    layouts["threshold"] = weights / weights[-1]
    for record, (scenario, _) in zip(layouts, mix, strict=True):
        for side in Side:
            own = scenario.teammate_bot if side in sides else scenario.opponent_bot
            record["bots"][side] = bots.get(side, member_named(Bot, own))
        if scenario.board is not None:
            _pack_board(record, read_board(scenario.board, task.rules, agent_side))
        elif scenario.scatter is not None:
            record["source"], record["scatter"] = Source.SCATTER, scenario.scatter
            record["most_avatars"] = MAX_AVATARS
        else:
            _pack_groups(record, scenario)
    if agent_side == Side.DEFENDERS and not layouts["most_avatars"][:, Side.DEFENDERS].all():
        raise ValueError("side='defenders' needs a defending avatar, and the scenario has none")
    return layouts


def seats_of(side: Side, layouts: Records) -> range:
    """Return the seat of every avatar that these layouts can field on a side."""
    count = layouts["most_avatars"][:, side].max()
    if count > MAX_AVATARS:
        name = side.name.lower()
        raise ValueError(f"the {name} have {count} avatars; the limit is {MAX_AVATARS}")
    return range(side * MAX_AVATARS, side * MAX_AVATARS + count)

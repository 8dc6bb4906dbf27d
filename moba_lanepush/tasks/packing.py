"""Tasks as the records that the kernels read."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from moba_lanepush.engine.batch import Records
from moba_lanepush.engine.records import LAYOUT, RULES, SETUP, SINGLE_RULES, Source
from moba_lanepush.engine.vocabulary import (
    AVATARS,
    MAP_COLUMNS,
    MAX_AVATARS,
    MAX_LEVEL,
    MORTALS,
    NEUTRAL,
    TICK_LIMIT,
    TOTAL_COUNT,
    Bot,
    Kind,
    Reward,
    Side,
    member_named,
)
from moba_lanepush.tasks.boards import Board, read_board, require_lane_push
from moba_lanepush.tasks.groups import Group, Spawner
from moba_lanepush.tasks.mixes import as_mix
from moba_lanepush.tasks.rewards import weights_of
from moba_lanepush.tasks.rules import Rules
from moba_lanepush.tasks.scenario import Scenario
from moba_lanepush.tasks.task import NEVER, NO_LIMIT, Task

_AN_AVATAR = ("an attacking avatar", "a defending avatar")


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


def pack_setup(task: Task, seats: Sequence[int] = (), **flags: bool) -> Records:
    """Return the one-record array of what holds for every game. `flags` set its flags."""
    setups = np.zeros(1, SETUP)
    setup, limit = setups[0], task.max_episode_steps
    setup["rules"] = _pack_rules(task.rules)
    for scheme in Reward:
        for term, weight in weights_of(task.reward or scheme.name.lower()).items():
            setup["weights"][scheme, term] = weight
    setup["tick_limit"] = NEVER if limit is None or limit == NO_LIMIT else limit
    setup["usual_limit"] = TICK_LIMIT if limit is None else setup["tick_limit"]
    setup["num_maps"], setup["start_map"] = task.num_maps, task.start_map
    setup["seats"][: len(seats)], setup["seat_count"] = seats, len(seats)
    for name, flag in flags.items():
        setup[name] = flag
    setup["counts"] |= setup["weights"][:, :TOTAL_COUNT].any()
    return setups


def _pack_group(record: Any, group: Group, team: int) -> None:
    kinds = sorted(group.choices())
    record["kinds"][: len(kinds)], record["kind_count"] = kinds, len(kinds)
    record["number"], record["team"] = group.count, team
    for name in ("levels", "health", "rows", "columns", "keys"):
        record[name] = getattr(group, name)


def _pack_board(record: Any, scenario: Scenario, board: Board) -> None:
    if scenario.is_lane_push:
        require_lane_push(board)
    scenario.require_goals(board.count)
    record["source"], record["attacking_team"] = Source.BOARD, board.attacking_team
    record["pieces"][: len(board.pieces)], record["piece_count"] = board.pieces, len(board.pieces)
    record["most_avatars"] = [board.count(AVATARS, side) for side in Side]
    if record["is_extended"]:
        for side in Side:
            _require_seats(side, record["most_avatars"][side])


def _pack_groups(record: Any, scenario: Scenario) -> None:
    parts = {1: scenario.attackers, 2: scenario.defenders, NEUTRAL: scenario.clutter}
    teamed = [(group, team) for team, groups in parts.items() for group in groups]
    for slot, (group, team) in zip(record["groups"], teamed, strict=False):
        _pack_group(slot, group, team)
    record["source"], record["attacking_team"] = Source.GROUPS, 1
    record["group_count"] = len(teamed)
    record["most_avatars"] = [scenario.most(AVATARS, side) for side in Side]


def _mirrored(spawner: Any) -> Spawner:
    columns = tuple(MAP_COLUMNS - 1 - column for column in reversed(spawner.columns))
    twin: Spawner = dataclasses.replace(spawner, side=spawner.side and "defenders", columns=columns)
    return twin


def _pack_plan(plan: Any, scenario: Scenario) -> None:
    """A spawner's team is its side's number here: a scattered map draws which team attacks."""
    spawners = [
        *scenario.spawners,
        *map(_mirrored, scenario.spawners if scenario.symmetric else ()),
    ]
    plan["first_respawn"], plan["last_respawn"] = vars(scenario)["respawn"] or (0, 0)
    for name in ("last_hits_a_level", "levels_a_kill", "overtime", "overtime_damage"):
        plan[name] = getattr(scenario, name)
    plan["spawner_count"] = len(spawners)
    for record, spawner in zip(plan["spawners"], map(vars, spawners), strict=False):
        for name in ("every", "first", "count", "most", "growth", "health", "keys"):
            record[name] = spawner[name]
        record["kind"] = member_named(Kind, spawner["kind"])
        record["team"] = [None, "attackers", "defenders"].index(spawner["side"])
        record["lowest"], record["highest"] = spawner["levels"]
        record["top"], record["bottom"] = spawner["rows"]
        record["left"], record["right"] = spawner["columns"]


def _pack_scenario(record: Any, scenario: Scenario, rules: Rules, agent_side: Side | None) -> None:
    _pack_plan(record["plan"], scenario)
    record["is_extended"] = any(record["plan"].tobytes()) or not scenario.is_lane_push
    record["goals"], record["is_lane_push"] = scenario.goals, scenario.is_lane_push
    record["tick_limit"], record["guards_bases"] = scenario.tick_limit or 0, scenario.guarded_bases
    record["mirror"], record["symmetric"] = scenario.mirror, scenario.symmetric
    record["reward"] = member_named(Reward, scenario.reward)
    if scenario.board is not None:
        _pack_board(record, scenario, read_board(scenario.board, rules, agent_side))
    elif scenario.scatter is not None:
        record["source"], record["scatter"] = Source.SCATTER, scenario.scatter
        record["most_avatars"] = MAX_AVATARS
    else:
        _pack_groups(record, scenario)
    if agent_side is not None and not record["most_avatars"][agent_side]:
        side = agent_side.name.lower()
        raise ValueError(f"side={side!r} needs {_AN_AVATAR[agent_side]}, and the scenario has none")


def pack_layouts(task: Task, bots: Mapping[Side, Bot], seated: bool = True) -> Records:
    """Return a layout for each scenario. `bots` replace the scenarios' own on their benches."""
    mix, benches = as_mix(task.scenario), task.benches if seated else ()
    layouts = np.zeros(len(mix), LAYOUT)
    weights = np.cumsum([weight for _, weight in mix])
    layouts["threshold"] = weights / weights[-1]
    for record, (scenario, _) in zip(layouts, mix, strict=True):
        side = member_named(Side, task.side or scenario.side) if len(benches) == 1 else None
        _pack_scenario(record, scenario, task.rules, side)
        if side is not None and side != benches[0]:
            record["defenders_first"], record["most_avatars"] = (
                True,
                record["most_avatars"][::-1].copy(),
            )
        for bench in Side:
            own = scenario.teammate_bot if bench in benches else scenario.opponent_bot
            record["bots"][bench] = bots.get(bench, member_named(Bot, own))
    return layouts


def _require_seats(side: Side, count: int) -> None:
    if count > MAX_AVATARS:
        name = side.name.lower()
        raise ValueError(f"the {name} have {count} avatars; the limit is {MAX_AVATARS}")


def seats_of(side: Side, layouts: Records) -> range:
    """Return the seat of every avatar that these layouts can field on a side."""
    _require_seats(side, count := layouts["most_avatars"][:, side].max())
    return range(side * MAX_AVATARS, side * MAX_AVATARS + count)

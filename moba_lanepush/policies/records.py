"""A task as the JSON data that agents and datasets store. Its policies must be loaded."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moba_lanepush.policies.interface import Policy
from moba_lanepush.storage import BUILT_IN, inside
from moba_lanepush.tasks.mixes import describe_scenario
from moba_lanepush.tasks.task import ROLES, USUAL, Task

_ALWAYS_STORED = ("scenario", "side", "rules")


def policies_in(task: Task) -> list[Policy]:
    """Return a task's opponents and teammates."""
    return [policy for role in ROLES for policy, _ in getattr(task, role)]


def describe_reward(task: Task) -> Any:
    """Return the reward as JSON data, also where it is the scenarios' own."""
    reward = task.reward or task.scenarios_own("reward")
    return dict(reward) if isinstance(reward, tuple) else reward


def describe_task(task: Task) -> dict[str, Any]:
    """Return keywords that give the task again, without most of those that are the usual."""
    described = vars(task) | {
        "scenario": describe_scenario(task.scenario),
        "side": task.side or task.scenarios_own("side"),
        "reward": describe_reward(task),
        "rules": dataclasses.asdict(task.rules),
        **{role: [[p.describe(), weight] for p, weight in getattr(task, role)] for role in ROLES},
    }
    return {
        name: value
        for name, value in described.items()
        if name in _ALWAYS_STORED or getattr(task, name) != getattr(USUAL, name)
    }


def _located(policy: Any, folder: Path | None) -> Any:
    if isinstance(policy, str):
        return f"{BUILT_IN}{policy}"
    if folder is None or "folder" not in policy:
        return policy
    return policy | {"folder": str(inside(folder, policy["folder"]))}


def task_keywords(record: Mapping[str, Any], folder: Path | None) -> dict[str, Any]:
    """Return the keywords of the task in a record, whose stored agents lie in `folder`."""
    keywords = {name: record[name] for name in vars(USUAL) if name in record}
    for role in keywords.keys() & ROLES:
        keywords[role] = [[_located(policy, folder), weight] for policy, weight in keywords[role]]
    return keywords


def read_task(record: Mapping[str, Any], folder: Path | None) -> Task:
    """Return the task in a record. Its policies are loaded only when they play."""
    task = Task(**task_keywords(record, folder))
    # In another scenario, an agent that had its own scenario's side and reward gets that one's.
    own = [name for name in ("side", "reward") if getattr(task, name) == task.scenarios_own(name)]
    unset: dict[str, Any] = dict.fromkeys(own)
    return dataclasses.replace(task, **unset)

"""Recipes: `train_agent`'s settings as a TOML file, in one stage or several."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moba_lanepush.agents.league import split_off_self
from moba_lanepush.agents.networks import Design
from moba_lanepush.agents.ppo import tuned_for
from moba_lanepush.agents.training import train_agent
from moba_lanepush.checks import require_known, whole_number
from moba_lanepush.policies.agent import Agent, shipped_recipes
from moba_lanepush.policies.loading import task_for
from moba_lanepush.storage import STAGES, PathLike, read_text, require_unused
from moba_lanepush.tasks.task import SETTING_NAMES

# Keywords of `train_agent`.
type Stage = dict[str, Any]

_TABLES = {"ppo": "tuning", "league": "league"}  # a file's tables, and their keywords
_TASK = [name for name in SETTING_NAMES if name != "task"]
_FIRST_STAGE_ONLY = ("start_from", "imitate")
_NAMES = (*_TASK, *vars(Design()), "encoder", "steps", "seed", *_FIRST_STAGE_ONLY, *_TABLES)


def _merged(*layers: Mapping[str, Any]) -> Stage:
    """Later layers win; within a table of settings, name by name."""
    stage: Stage = {}
    for layer in layers:
        for name, value in layer.items():
            is_table = name in _TABLES.values()
            stage[name] = {**stage.get(name, {}), **value} if is_table else value
    return stage


def _keywords(table: Any) -> Stage:
    if not isinstance(table, dict):
        raise ValueError("each stage begins with the line [[stage]]")
    for name, value in table.items():
        require_known("setting", name, _NAMES)
        if name in _TABLES and not isinstance(value, dict):
            raise ValueError(f"{name} is a table, such as [{name}]")
    # TOML reads 1e6 as a float.
    whole: Stage = {k: int(v) for k, v in table.items() if isinstance(v, float) and v.is_integer()}
    return {str(_TABLES.get(name, name)): value for name, value in {**table, **whole}.items()}


def read_recipe(recipe: PathLike | None) -> list[Stage]:
    """Return what a shipped recipe, or a file, says: first of every stage, and then of each."""
    if recipe is None:
        return [{}, {}]
    shipped = shipped_recipes()
    if not (path := shipped.get(str(recipe), Path(recipe))).suffix and not path.is_file():
        require_known("recipe", str(recipe), [*shipped, "a .toml file"])
    text = read_text(path)
    try:
        shared = tomllib.loads(text)
        own = shared.pop("stage", None) or [{}]
        return [_keywords(table) for table in (shared, *own)]
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{recipe}: {error}") from error


def stages_of(recipe: list[Stage], **changes: Any) -> list[Stage]:
    """Return each stage's keywords. Of the changes, `steps` is the last stage's alone."""
    (shared, *own), said = recipe, {k: v for k, v in changes.items() if v is not None}
    stages = []
    for index, table in enumerate(own):
        unmeant = _FIRST_STAGE_ONLY if index else ()
        before, after = (
            {k: v for k, v in each.items() if k not in unmeant} for each in (shared, said)
        )
        if index < len(own) - 1:
            after.pop("steps", None)
        stage = _merged(before, table, after)
        if index and "start_from" in stage:
            raise ValueError("only the first stage has start_from; each other begins with the last")
        if "opponent" in said and "league" not in said and not _plays_itself(stage):
            stage.pop("league", None)
        stages.append(stage | {"seed": whole_number("seed", stage.get("seed", 0), 0) + index})
    return stages


def _plays_itself(stage: Stage) -> bool:
    return split_off_self({"opponent": stage.get("opponent")}, None) is not None


def _check(stage: Stage) -> None:
    """Refuse now what a later stage would refuse only after hours."""
    settings: Any = {name: stage[name] for name in _TASK if name in stage}
    split_off_self(settings, stage.get("league"))
    task_for(None, **settings)
    Design(**{name: stage[name] for name in vars(Design()) if name in stage})
    tuned_for(False, "mlp", stage.get("tuning"))
    whole_number("steps", stage.get("steps", 1), 1)


def train_stages(out: Path, stages: list[Stage]) -> Agent:
    """Train each stage from the one before. The last does so in `out`, the others below it."""
    *earlier, last = stages
    for stage in stages[1:]:
        _check(stage)
    if earlier and not (out / STAGES).is_dir():
        require_unused(out)
    parent: dict[str, Any] = {}
    for number, stage in enumerate(earlier, 1):
        train_agent(folder := out / STAGES / str(number), **stage | parent)
        parent = {"start_from": folder}
    return train_agent(out, **last | parent)


def train_recipe(out: PathLike, recipe: PathLike | None, **changes: Any) -> Agent:
    """Train by a shipped recipe or a TOML file. `changes` are keywords of `train_agent`."""
    return train_stages(Path(out), stages_of(read_recipe(recipe), **changes))

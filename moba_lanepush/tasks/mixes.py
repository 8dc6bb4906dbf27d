"""Weighted choices: of scenarios, which are mixes, and of policies, which are pools."""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from moba_lanepush.checks import real_number
from moba_lanepush.tasks.groups import from_fields
from moba_lanepush.tasks.scenario import Scenario

MAX_CHOICES = 1_000
_FEWEST_SCATTERED = 3
_ALWAYS_STORED = (
    "attackers",
    "defenders",
    "clutter",
    "scatter",
    "board",
    "teammate_bot",
    "opponent_bot",
)
_USUAL = {field.name: field.default for field in dataclasses.fields(Scenario)}

type ScenarioLike = str | Scenario | Mapping[Any, Any] | Sequence[Any]
type Mix = tuple[tuple[Scenario, float], ...]


def _require_few(what: str, count: int) -> None:
    if count > MAX_CHOICES:
        raise ValueError(f"the limit is {MAX_CHOICES:,} of {what} to choose from, not {count:,}")


def _is_weights(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(each, Real) for each in value.values())


def weighted(what: str, given: Any) -> tuple[tuple[Any, float], ...]:
    """Return the (choice, weight) pairs, with weights above 0, of what a user gave.

    That is one choice, a dict from choice to weight, or a list of choices or of such pairs.
    A choice that is itself a list shares its weight among its own.
    """
    if _is_weights(given):
        given = list(given.items())
    entries = given if isinstance(given, list | tuple) else [given]
    _require_few(what, len(entries))
    pairs: list[tuple[Any, float]] = []
    for entry in entries:
        is_pair = isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[1], Real)
        choice, weight = entry if is_pair else (entry, 1)
        weight = real_number("a weight", weight, 0, 1e18)
        inner = weighted(what, choice) if isinstance(choice, list | tuple) else ((choice, 1.0),)
        total = sum(share for _, share in inner)
        pairs += [(each, weight * share / total) for each, share in inner]
        _require_few(what, len(pairs))
    if not any(weight for _, weight in pairs):
        raise ValueError(f"a choice of {what} needs at least one with a weight above 0")
    return tuple(pair for pair in pairs if pair[1])


def _as_scenario(scenario: Any) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    if isinstance(scenario, Mapping):
        return from_fields(Scenario, scenario)
    return Scenario.named(scenario)


def _as_meant(data: Any) -> Any:
    """Return JSON data with its names in lower case, and its numbers unquoted and whole."""
    if isinstance(data, list):
        return [_as_meant(each) for each in data]
    if isinstance(data, dict):
        tidy = {_as_meant(k): v if k == "board" else _as_meant(v) for k, v in data.items()}
        return tidy if len(tidy) == len(data) else data
    if isinstance(data, str) and re.fullmatch(r"(0|[1-9][0-9]{0,8})(\.[0-9]+)?", data):
        data = json.loads(data)
    if isinstance(data, float) and data.is_integer():
        return int(data)
    return data.lower() if isinstance(data, str) and re.fullmatch(r"[\w-]+", data) else data


def as_mix(scenario: ScenarioLike) -> Mix:
    """Return the weighted scenarios that a `scenario=` argument means."""
    scenario = scenario if isinstance(scenario, str) else _as_meant(scenario)
    count = (
        scenario.get("scatter") if isinstance(scenario, Mapping) and len(scenario) == 1 else None
    )
    if isinstance(count, Integral) and int(count) >= _FEWEST_SCATTERED:
        raise ValueError(
            f'{{"scatter": {count}}} is ambiguous: write {{"scatter": [{count}, {count}]}} for so '
            'many objects, or "scatter" for the built-in scenario'
        )
    return tuple((_as_scenario(each), weight) for each, weight in weighted("scenarios", scenario))


def on_boards(mix: Mix, board: str | Sequence[Any]) -> Mix:
    """Return a mix whose maps are these drawings, and whose bots, goals and waves are `mix`'s."""
    boards, chosen = weighted("boards", board), dict[Scenario, float]()
    for scenario, weight in mix:
        for text, share in boards:
            drawn = scenario.on_board(text)
            chosen[drawn] = chosen.get(drawn, 0) + weight * share
        _require_few("boards", len(chosen))
    return tuple(chosen.items())


def _described(scenario: Scenario) -> dict[str, Any]:
    fields = dataclasses.asdict(scenario).items()
    return {
        name: value for name, value in fields if name in _ALWAYS_STORED or value != _USUAL[name]
    }


def describe_scenario(scenario: ScenarioLike) -> Any:
    """Return a scenario or mix as JSON data that `scenario=` accepts."""
    if isinstance(scenario, str):
        return scenario
    return [[_described(choice), weight] for choice, weight in as_mix(scenario)]

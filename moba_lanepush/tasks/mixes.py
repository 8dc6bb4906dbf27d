"""Weighted choices: of scenarios, which are mixes, and of policies, which are pools."""

import dataclasses
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

from moba_lanepush.checks import real_number
from moba_lanepush.tasks.scenario import Scenario, from_fields

MAX_CHOICES = 1_000
_FEWEST_SCATTERED = 3

ScenarioLike: TypeAlias = str | Scenario | Mapping[Any, Any] | Sequence[Any]
Mix: TypeAlias = tuple[tuple[Scenario, float], ...]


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


def as_mix(scenario: ScenarioLike) -> Mix:
    """Return the weighted scenarios that a `scenario=` argument means."""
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
    """Return a mix whose maps are these drawings, and whose bots are those of `mix`."""
    bots: dict[tuple[str, str], float] = {}
    for scenario, weight in mix:
        pair = (scenario.teammate_bot, scenario.opponent_bot)
        bots[pair] = bots.get(pair, 0) + weight
    boards = weighted("boards", board)
    _require_few("boards", len(boards) * len(bots))
    return tuple(
        (Scenario(board=text, teammate_bot=teammate, opponent_bot=opponent), weight * share)
        for (teammate, opponent), weight in bots.items()
        for text, share in boards
    )


def describe_scenario(scenario: ScenarioLike) -> Any:
    """Return a scenario or mix as JSON data that `scenario=` accepts."""
    if isinstance(scenario, str):
        return scenario
    return [[dataclasses.asdict(choice), weight] for choice, weight in as_mix(scenario)]

"""The one value that says what is played."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from moba_lanepush.checks import require_known, whole_number
from moba_lanepush.engine.vocabulary import AVATARS, MAX_AVATARS, TICK_LIMIT, Side
from moba_lanepush.storage import BUILT_IN
from moba_lanepush.tasks.mixes import Mix, ScenarioLike, as_mix, on_boards, weighted
from moba_lanepush.tasks.rewards import FrozenReward, RewardLike, frozen_reward
from moba_lanepush.tasks.rules import Rules, RulesLike, as_rules
from moba_lanepush.tasks.seeds import MAX_MAPS

# Policies, as users name or pass them, each with its weight.
type Pool = tuple[tuple[Any, float], ...]

NO_LIMIT, BOTH = -1, "both"
ROLES = ("opponent", "teammate")
NEVER = 2**62
_SIDES = {"attackers": (Side.ATTACKERS,), "defenders": (Side.DEFENDERS,), BOTH: tuple(Side)}


class TaskSettings(TypedDict, total=False):
    """The keywords, beside `scenario` and `side`, of every function that plays games.

    One that is left out or `None` is the policy's own, or else the usual.

    Attributes:
        board: A drawing, or a list of them, to play instead of the scenario's maps.
        team: Whether every avatar of the side is played, or only the first.
        rules: A dict of changes, or a whole `Rules`.
        reward: `shaped`, `sparse`, `bold`, or a dict of weights for the names of `Term`.
        opponent: A policy, or a weighted pool, for the other side's avatars.
        teammate: One for the other avatars of the side.
        max_episode_steps: The tick at which games are cut short, or -1 for never.
        num_maps: How many maps the games are drawn from, or 0 for maps that never repeat.
        start_map: The number of the first of those.
        task: A whole task, which the other keywords change.
    """

    board: str | Sequence[Any] | None
    team: bool | None
    rules: RulesLike
    reward: RewardLike | None
    opponent: Any
    teammate: Any
    max_episode_steps: int | None
    num_maps: int | None
    start_map: int | None
    task: "Task | None"


SETTING_NAMES = ("scenario", "side", *TaskSettings.__annotations__)


def _names(pool: Iterable[tuple[Any, float]]) -> str:
    weights: dict[str, float] = {}
    for policy, weight in pool:
        if isinstance(policy, Mapping):  # as a record holds it
            policy = policy.get("unstored") or f"agent {policy['agent'][:12]}"
        name = str(policy).removeprefix(BUILT_IN)
        weights[name] = weights.get(name, 0) + weight
    shares = (f"{name} ({weight / sum(weights.values()):.0%})" for name, weight in weights.items())
    return " or ".join(shares if len(weights) > 1 else weights)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Task:
    """What is played. A side, reward, time limit or bot that is unset is the scenario's own."""

    scenario: str | Mix = "lane"
    side: str | None = None
    team: bool = False
    rules: Rules = dataclasses.field(default_factory=Rules)
    reward: FrozenReward | None = None
    opponent: Pool = ()
    teammate: Pool = ()
    max_episode_steps: int | None = None
    num_maps: int = 0
    start_map: int = 0

    def __post_init__(self) -> None:
        fields, mix = vars(self), as_mix(self.scenario)
        fields["scenario"] = self.scenario if isinstance(self.scenario, str) else mix
        if (side := self.side.name if isinstance(self.side, Side) else self.side) is not None:
            fields["side"] = side.lower() if isinstance(side, str) else side
            require_known("side", self.side, _SIDES)
        fields["rules"] = as_rules(self.rules)
        fields["team"] = bool(self.team) or self.side == BOTH
        fields["reward"] = None if self.reward is None else frozen_reward(self.reward)
        for role in ROLES:
            is_unset = isinstance(fields[role], tuple) and not fields[role]
            fields[role] = () if is_unset else weighted("policies", fields[role])
        if self.max_episode_steps not in (None, NO_LIMIT):
            limit = whole_number("max_episode_steps", self.max_episode_steps, 1, NEVER)
            fields["max_episode_steps"] = limit
        fields["num_maps"] = whole_number("num_maps", self.num_maps, 0, MAX_MAPS)
        fields["start_map"] = whole_number("start_map", self.start_map, 0, MAX_MAPS - self.num_maps)
        if self.start_map and not self.num_maps:
            raise ValueError("start_map goes with num_maps; without that, maps never repeat")
        if self.opponent and self.side == BOTH:
            raise ValueError(
                "with both sides played, no seat is left for an opponent; choose a side"
            )
        if self.teammate and self.team:
            raise ValueError("with the whole team played, no seat is left for a teammate")

    def __str__(self) -> str:
        """Say who plays what against whom, and whatever else is not the usual."""
        mix, named = as_mix(self.scenario), isinstance(self.scenario, str)
        maps = self.scenario if named else f"{len(mix)} given scenario{'s' * (len(mix) > 1)}"
        side = self.side or self.scenarios_own("side") or "side that each scenario names"
        player = f"the {side}" if self.team else f"one of the {side}"
        parts = [f"{player} on {maps}" if self.side != BOTH else f"both sides on {maps}"]
        if self.side != BOTH and self._most_avatars(own=False):
            bots = [(scenario.opponent_bot, weight) for scenario, weight in mix]
            parts.append(f"against {_names(self.opponent or bots)}")
        if not self.team and self._most_avatars(own=True) > 1:
            bots = [(scenario.teammate_bot, weight) for scenario, weight in mix]
            parts.append(f"beside {_names(self.teammate or bots)}")
        if self.num_maps:
            parts.append(f"maps {self.start_map} to {self.start_map + self.num_maps - 1}")
        if self.max_episode_steps is not None:
            parts.append(f"max_episode_steps={self.max_episode_steps}")
        changes = vars(self.rules).items() - vars(Rules()).items()
        return ", ".join([*parts, *(f"{name}={value}" for name, value in sorted(changes))])

    def _most_avatars(self, own: bool) -> int:
        """Return how many avatars the caller's side, or the other, may have."""
        counts = []
        for scenario, _ in as_mix(self.scenario):
            side = Side(((self.side or scenario.side) == "attackers") != own)
            has_groups = scenario.scatter is None and scenario.board is None
            counts.append(scenario.most(AVATARS, side) if has_groups else MAX_AVATARS)
        return max(counts)

    @property
    def benches(self) -> tuple[Side, ...]:
        """Whose seats are the caller's. With no side named, the scenario's own has the first."""
        return _SIDES[self.side or "attackers"]

    @property
    def longest_game(self) -> int:
        """The most ticks that a game can last, which may be `NEVER`."""
        said = NEVER if self.max_episode_steps == NO_LIMIT else self.max_episode_steps
        limits = (scenario.tick_limit for scenario, _ in as_mix(self.scenario))
        return max(min(own, said or NEVER) if own else said or TICK_LIMIT for own in limits)

    def scenarios_own(self, name: str) -> Any:
        """Return a field of its scenarios, or `None` if they differ in it."""
        first, *others = {getattr(scenario, name) for scenario, _ in as_mix(self.scenario)}
        return None if others else first

    def changed(
        self,
        scenario: ScenarioLike | None = None,
        side: str | None = None,
        **settings: Unpack[TaskSettings],
    ) -> "Task":
        """Return what the caller says, and for the rest this task's own."""
        for name in settings:
            if name not in SETTING_NAMES:
                raise TypeError(f"unknown setting {name!r}; choose from {', '.join(SETTING_NAMES)}")
        every: dict[str, Any] = {"scenario": scenario, "side": side, **settings}
        said = {name: value for name, value in every.items() if value is not None}
        base: Task = said.pop("task", self)
        if not said:
            return base
        if "board" in said:
            mix = as_mix(said.get("scenario", base.scenario))
            said["scenario"] = on_boards(mix, said.pop("board"))
        said["rules"] = as_rules(said.get("rules"), base.rules)
        # What is said replaces those of the task's own settings that would contradict it.
        if "teammate" in said:
            said.setdefault("team", False)
        if said.get("team") or said.get("side") == BOTH:
            said.setdefault("teammate", ())
        if said.get("side") == BOTH:
            said.setdefault("opponent", ())
        if said.get("num_maps") == 0:
            said.setdefault("start_map", 0)
        return dataclasses.replace(base, **said)


USUAL = Task()

"""The default embedding beside the CNN, in situations that were drawn at random.

`python benchmarks/unseen.py FOLDER` takes two hours of core time. The same command resumes.
"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np

from moba_lanepush import Scenario
from moba_lanepush.agents import evaluate
from moba_lanepush.checks import usable_cores
from moba_lanepush.encoder import DEFAULT_ENCODER
from moba_lanepush.study.learning import SUITE_STEPS, compare_agents, situation_name
from moba_lanepush.study.workers import Cores
from moba_lanepush.tasks.groups import Group

# The agent's goal, and the other side's.
GOALS = {
    "flight": ("reach", "kill"),
    "fight": ("kill", "kill"),
    "chase": ("kill", "reach"),
    "hunt": ("clear", "none"),
}
# Choose a design on situations from other seeds, so that these stay unseen.
FIRST_SEED, OF_EACH_KIND, RUNS = 1000, 3, 3
_CLASSES = ("avatar", ("defender", "jungle", "fighter"), ("attacker", "support"))


def drawn(kind: str, seed: int) -> Scenario:
    """Return a situation whose terrain, units, opponent and time limit are all drawn."""
    rng = np.random.default_rng([list(GOALS).index(kind), seed])

    def number(low: int, high: int) -> int:
        return int(rng.integers(low, high + 1))

    def span(low: int, high: int, width: int) -> tuple[int, int]:
        return (first := number(low, high)), first + width

    def avatars(count: int, columns: tuple[int, int], top_level: int, health: float) -> Group:
        classes, levels = _CLASSES[number(0, 2)], span(1, top_level - 3, 3)
        share = float(rng.uniform(0.3, 1)) * health
        return Group(classes, count, levels, share, rows=(2, 10), columns=span(*columns, 1))

    def home() -> Group:
        return Group(("tower", "base")[number(0, 1)], rows=(2, 10), columns=span(11, 13, 1))

    own, others = [avatars(1, (4, 8) if kind == "chase" else (0, 4), 20, 1)], []
    clutter = [Group(name, span(0, 22, 4)) for name in ("wall", "bush")]
    clutter += [Group(name, number(0, 3)) for name in ("medicine", "adrenaline")]
    if kind == "chase":
        others += [avatars(1, (0, 2), 4, 0.5), home()]
    elif kind == "hunt":
        clutter += [Group("creep", number(2, 4), span(1, 15, 3), rows=(2, 10), columns=(3, 11))]
    else:
        others += [avatars(number(1, 3), (6, 10), 20, 1)]
        own += [home() if kind == "flight" else avatars(number(0, 2), (1, 4), 15, 1)]
    return Scenario(
        attackers=own,
        defenders=others,
        clutter=clutter,
        attackers_goal=GOALS[kind][0],
        defenders_goal=GOALS[kind][1],
        opponent_bot=("rush", "expert")[number(0, 1)],
        tick_limit=10 * number(5, 9),
        mirror=True,
        reward="bold",
    )


def is_worth_learning(scenario: Scenario) -> bool:
    """Only bots decide it, so that the choice favours no observation."""
    skilled, lucky = (
        evaluate(bot, scenario, episodes=200, first_seed=10**9).win_rate
        for bot in ("expert", "random")
    )
    return 0.35 < skilled < 0.93 and lucky < skilled - 0.3


def situations() -> Iterator[tuple[str, Scenario]]:
    for kind in GOALS:
        every = (drawn(kind, seed) for seed in itertools.count(FIRST_SEED))
        for scenario in itertools.islice(filter(is_worth_learning, every), OF_EACH_KIND):
            yield kind, scenario


def main(out: str) -> None:
    scenarios = []
    for kind, scenario in situations():
        print(f"{situation_name(scenario)}: {kind}, against {scenario.opponent_bot}")
        scenarios.append(scenario)
    names, cores = [DEFAULT_ENCODER, "cell-cnn-3x3"], Cores(usable_cores())
    report = compare_agents(out, names, cores, SUITE_STEPS, RUNS, scenarios=scenarios)
    print(report.read_text("utf-8"))


if __name__ == "__main__":
    main(sys.argv[1])

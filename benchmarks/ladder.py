"""Win rates of the bots, and on `lane` of a PPO that sees only the tick, over 2,000 test seeds."""

import itertools
from collections import Counter

from blind import train_blind

from moba_lanepush import SUITE
from moba_lanepush.agents import evaluate
from moba_lanepush.engine.vocabulary import BOT_NAMES
from moba_lanepush.ids import MATCHES
from moba_lanepush.models.machine import training_process

LANES = ("lane-easy", "lane", "lane-hard", "scatter")


def print_heading(*labels: str, columns: tuple[str, ...]) -> None:
    print(f"\n| {' | '.join(labels + columns)} |\n|{'---|' * len(labels)}{'--:|' * len(columns)}")


def print_lanes() -> None:
    print_heading("side", "bot", columns=tuple(f"`{name}`" for name in LANES))
    for side, bot in itertools.product(("attackers", "defenders"), BOT_NAMES):
        rates = (f"{evaluate(bot, scenario, side).win_rate:.1%}" for scenario in LANES)
        print(f"| {side} | `{bot}` | {' | '.join(rates)} |")


def print_situations() -> None:
    print_heading("situation", columns=tuple(f"`{bot}`" for bot in BOT_NAMES))
    for name in (each for each in SUITE if each not in LANES):
        rates = (f"{evaluate(bot, name).win_rate:.1%}" for bot in BOT_NAMES)
        print(f"| `{name}` | {' | '.join(rates)} |")


def print_matches() -> None:
    """Both teams are whole: no seat is left to a teammate."""
    print_heading("match", "`expert` against", "games", columns=("wins", "draws", "losses"))
    # Over 2,000 games, chance alone parts two equal sides by 2.2 points (one standard deviation).
    rivals = [*((bot, 2_000) for bot in BOT_NAMES), ("expert", 100_000)]
    for name, (bot, count) in itertools.product(MATCHES, rivals):
        games = evaluate("expert", name, episodes=count, opponent=bot, team=True).episodes
        ends = Counter(game.outcome for game in games)
        rates = (f"{ends[end] / len(games):.1%}" for end in ("won", "drawn", "lost"))
        print(f"| `{name}` | `{bot}` | {count:,} | {' | '.join(rates)} |")


if __name__ == "__main__":
    print_lanes()
    print_situations()
    print_matches()
    with training_process(threads=1, seed=0):
        for policy in train_blind("lane"):
            print(f"\nPPO on the tick{', greedy' * policy.greedy}, lane: {evaluate(policy)}")

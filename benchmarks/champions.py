"""The match's agents and new rivals, on test seeds: `python benchmarks/champions.py FOLDER`.

The same command resumes. `lanepush tournament` gives the ratings.
"""

import sys
from pathlib import Path
from statistics import fmean

from moba_lanepush import Scenario
from moba_lanepush.agents import evaluate, train_recipe

CHAMPIONS = ("ppo-match", "ppo-match-team")
OVERTIME = Scenario.named("match").overtime
WARM_UP_STEPS, RESPONSE_STEPS = 5_000_000, 14_000_000  # the latter is a tenth of ppo-match's


def champions() -> None:
    print("| agent | beats `expert` | games with it in overtime | draws against itself |")
    print("|---|--:|--:|--:|")
    for name in CHAMPIONS:
        with_expert, with_itself = (evaluate(name, opponent=each) for each in ("expert", name))
        shares = (
            with_expert.win_rate,
            fmean(game.ticks > OVERTIME for game in with_expert.episodes),
            fmean(game.outcome == "drawn" for game in with_itself.episodes),
        )
        print(f"| `{name}` | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


def self_taught(out: Path, seed: int, stack: int = 1) -> Path:
    folder = out / f"self-play-stack{stack}-seed{seed}"
    train_recipe(folder, "self-play", steps=WARM_UP_STEPS, seed=seed, stack=stack, progress=False)
    return folder


def best_response(out: Path, steps: int, parent: Path | None = None) -> str:
    settings = {"opponent": "ppo-match", "steps": steps, "start_from": parent, "progress": False}
    return str(evaluate(train_recipe(out, "self-play", **settings)))


def main(out: Path) -> None:
    champions()
    for seed in range(3):
        result = evaluate(self_taught(out, seed), opponent="reflex")
        print(f"Self-play alone against `reflex`, seed {seed}:", result, flush=True)
    for stack in (1, 3):
        parent, steps = self_taught(out, 0, stack), RESPONSE_STEPS - WARM_UP_STEPS
        result = best_response(out / f"response-stack{stack}", steps, parent)
        print(f"Against `ppo-match` after self-play, stack {stack}:", result, flush=True)
    print("Against `ppo-match` from the start:", best_response(out / "response", RESPONSE_STEPS))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

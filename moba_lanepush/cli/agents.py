"""`lanepush train` and `lanepush evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from moba_lanepush.cli import options
from moba_lanepush.storage import creating, require_unused, write_table
from moba_lanepush.tasks.seeds import FIRST_TEST_SEED


@options.with_task_options
def train(
    out: options.Out = Path("runs/agent"),
    encoder: Annotated[str | None, Option(help="A shipped name, a folder, or raw.")] = None,
    network: Annotated[
        str | None, Option(help="mlp, wide-mlp; for raw also cell-cnn, cell-cnn-3x3 or cnn.")
    ] = None,
    steps: Annotated[
        int | None, Option(help="By default 3,000,000. With more, a finished run goes on.")
    ] = None,
    masks: Annotated[bool | None, Option("--masks/--no-masks", help="Train MaskablePPO.")] = None,
    ppo: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change a PPO setting, such as gamma.")
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="AGENT", help="Go on from this agent's weights, in its task.")
    ] = None,
    imitate: Annotated[int, Option(metavar="STEPS", help="First copy the expert bot.")] = 0,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    *,
    settings: dict[str, Any],
) -> None:
    """Train a PPO agent."""
    from moba_lanepush.agents.training import DEFAULT_STEPS, train_agent

    agent = train_agent(
        out,
        encoder=encoder,
        steps=DEFAULT_STEPS if steps is None else steps,
        network=network,
        masks=masks,
        tuning=options.read_numbers(ppo),
        start_from=start_from,
        imitate=imitate,
        seed=seed,
        device=device,
        threads=threads,
        **settings,
    )
    print(f"Trained as {agent.task}")
    print(f"Saved the agent and its learning curve to {out}; see `lanepush evaluate` and `watch`")


@options.with_task_options
def evaluate(
    policy: Annotated[str, Argument(help=options.POLICY_HELP)],
    episodes: int = 2_000,
    greedy: options.Greedy = False,
    encoder: Annotated[
        str | None, Option(help="Another of the agent's embedding space, such as pixels.")
    ] = None,
    seed: Annotated[int, Option(help="The first game's; change it to tune.")] = FIRST_TEST_SEED,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write episodes.csv, a row a game, here.")
    ] = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Measure a policy's win rate, in its own task unless you change it."""
    from moba_lanepush.agents.evaluation import evaluate
    from moba_lanepush.data.episodes import Episode

    if out is not None:
        require_unused(out / "episodes.csv")
    player = options.read_policy(policy)
    result = evaluate(
        player, episodes=episodes, encoder=encoder, greedy=greedy, first_seed=seed, **settings
    )
    print(f"{result}\nas {result.task}")
    if out is not None:
        with creating(out / "episodes.csv") as draft:
            write_table(draft, Episode._fields, result.episodes)

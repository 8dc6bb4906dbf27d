"""`lanepush train` and `lanepush evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from moba_lanepush.cli import options
from moba_lanepush.game.seeds import FIRST_TEST_SEED
from moba_lanepush.storage import creating, require_unused, write_table


def train(
    out: options.Out = Path("runs/agent"),
    scenario: options.ScenarioName = None,
    side: options.SideName = None,
    team: options.Team = None,
    encoder: Annotated[str | None, Option(help="A shipped name, a folder, or raw.")] = None,
    network: Annotated[
        str | None, Option(help="mlp, wide-mlp, or cnn (the default for raw).")
    ] = None,
    steps: Annotated[int | None, Option(help="By default 3,000,000.")] = None,
    masks: Annotated[bool, Option("--masks", help="Train MaskablePPO.")] = False,
    reward: Annotated[str, Option(help="shaped, sparse or bold.")] = "shaped",
    rule: options.RuleChanges = None,
    ppo: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change a PPO setting, such as gamma.")
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="AGENT", help="Go on from this folder's or name's weights.")
    ] = None,
    imitate: Annotated[int, Option(metavar="STEPS", help="First copy the expert bot.")] = 0,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
) -> None:
    """Train a PPO agent."""
    from moba_lanepush.agents.training import DEFAULT_STEPS, train_agent

    train_agent(
        out,
        **options.read_game(None, scenario, side, rule, team=team),
        encoder=encoder,
        steps=DEFAULT_STEPS if steps is None else steps,
        network=network,
        masks=masks,
        reward=reward,
        tuning=options.read_numbers(ppo),
        start_from=start_from,
        imitate=imitate,
        seed=seed,
        device=device,
        threads=threads,
    )
    print(f"Saved the agent and its learning curve to {out}; see `lanepush evaluate` and `watch`")


def evaluate(
    policy: Annotated[str, Argument(help=options.POLICY_HELP)],
    scenario: options.ScenarioName = None,
    side: options.SideName = None,
    team: options.Team = None,
    episodes: int = 2_000,
    rule: options.RuleChanges = None,
    board: options.BoardFile = None,
    greedy: options.Greedy = False,
    encoder: Annotated[
        str | None, Option(help="Another of the agent's embedding space, such as pixels.")
    ] = None,
    seed: Annotated[int, Option(help="The first game's; change it to tune.")] = FIRST_TEST_SEED,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write episodes.csv, a row a game, here.")
    ] = None,
) -> None:
    """Measure a bot's or an agent's win rate, on seeds that training never draws."""
    from moba_lanepush.agents import evaluation

    if out is not None:
        require_unused(out / "episodes.csv")
    result = evaluation.evaluate(
        policy,
        options.read_scenario(scenario),
        side,
        episodes,
        team=team,
        rules=options.read_numbers(rule),
        board=options.read_board(board),
        encoder=encoder,
        greedy=greedy,
        first_seed=seed,
    )
    print(result)
    if out is not None:
        with creating(out / "episodes.csv") as draft:
            write_table(draft, evaluation.Episode._fields, result.episodes)

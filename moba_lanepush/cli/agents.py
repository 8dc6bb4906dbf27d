"""`lanepush train`, `recipe`, `evaluate` and `tournament`."""

import functools
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from moba_lanepush.cli import options
from moba_lanepush.storage import creating, require_unused, write_table
from moba_lanepush.tasks.seeds import FIRST_TEST_SEED

_SEAT_OPTIONS = ("side", "team", "opponent", "teammate", "reward")


@options.with_task_options
def train(
    out: options.Out = Path("runs/agent"),
    recipe: Annotated[
        str | None,
        Option(help="Settings by name, such as long, or a .toml file; other options change them."),
    ] = None,
    encoder: Annotated[str | None, Option(help="A shipped name, a folder, or raw.")] = None,
    network: Annotated[
        str | None, Option(help="mlp, wide-mlp; for raw also cell-cnn, cell-cnn-3x3 or cnn.")
    ] = None,
    steps: Annotated[
        int | None, Option(help="By default 3,000,000. With more, a finished run goes on.")
    ] = None,
    masks: Annotated[bool | None, Option("--masks/--no-masks", help="Train MaskablePPO.")] = None,
    stack: Annotated[int | None, Option(help="Memory: how many frames it sees at once.")] = None,
    shared_trunk: Annotated[
        bool | None,
        Option("--shared-trunk/--separate-trunks", help="The actor and critic share layers."),
    ] = None,
    ppo: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change a PPO setting, such as gamma.")
    ] = None,
    league: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="With --opponent self, change one such as past_share."),
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="AGENT", help="Go on from this agent's weights, in its task.")
    ] = None,
    imitate: Annotated[
        int | None, Option(metavar="STEPS", help="First copy the expert bot.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Decides the whole run; by default 0.")] = None,
    device: options.Device = "cpu",
    threads: options.Threads = 1,
    *,
    settings: dict[str, Any],
) -> None:
    """Train a PPO agent; with --opponent self, against itself and its past selves."""
    from moba_lanepush.agents.recipes import train_recipe

    agent = train_recipe(
        out,
        recipe,
        encoder=encoder,
        steps=steps,
        network=network,
        masks=masks,
        stack=stack,
        shared_trunk=shared_trunk,
        tuning=options.read_numbers(ppo),
        league=options.read_numbers(league),
        start_from=start_from,
        imitate=imitate,
        seed=seed,
        device=device,
        threads=threads,
        **settings,
    )
    how = "by self-play; it is evaluated " if "self_play" in agent.settings else ""
    print(f"Trained {how}as {agent.task}")
    print(f"Saved the agent and its learning curve to {out}; see `lanepush evaluate` and `watch`")


def recipe(
    name: Annotated[str | None, Argument(help="Left out, the recipes are listed.")] = None,
) -> None:
    """Print a training recipe, to copy and edit: lanepush recipe long > mine.toml"""
    from moba_lanepush.checks import require_known
    from moba_lanepush.policies.agent import shipped_recipes

    texts = {each: path.read_text("utf-8") for each, path in shipped_recipes().items()}
    if name is None:
        print(*(f"{each:<16}{text.splitlines()[0][2:]}" for each, text in texts.items()), sep="\n")
    else:
        require_known("recipe", name, texts)
        print(texts[name], end="")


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


@functools.partial(options.with_task_options, without=_SEAT_OPTIONS)
def tournament(
    policies: Annotated[list[str], Argument(help=f"Two or more. {options.POLICY_HELP}")],
    seeds: Annotated[int, Option(help="Each pair plays each seed on both sides.")] = 1_000,
    greedy: options.Greedy = False,
    seed: Annotated[int, Option(help="The first game's; change it to tune.")] = FIRST_TEST_SEED,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the results and their picture here.")
    ] = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Let every pair of some policies play, by default a match, and rate them."""
    from moba_lanepush.agents.tournaments import distinct, tournament

    if out is not None:
        require_unused(out)
    named = dict(zip(distinct(policies), map(options.read_policy, policies), strict=True))
    result = tournament(
        named, seeds=seeds, greedy=greedy, first_seed=seed, workers=workers, ray=ray, **settings
    )
    print(result)
    if out is not None:
        result.write(out)
        print(f"Saved to {out}")

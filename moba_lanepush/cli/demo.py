"""`lanepush demo`: the whole main job in one command."""

import itertools
from pathlib import Path
from typing import Annotated

from typer import Option

from moba_lanepush.cli import options, viewing
from moba_lanepush.engine.vocabulary import RENDER_FPS
from moba_lanepush.storage import job_folder

_SCRATCH_FRAMES, _SCRATCH_UPDATES, _SCRATCH_STEPS = 400_000, 1_500, 1_500_000
_GAMES, _GAMES_SHOWN = 1_000, 3


def _unused_folder() -> Path:
    names = itertools.chain(["demo"], (f"demo-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := Path("runs", name)).exists())


def _train_small_encoder(out: Path, seed: int, share: float) -> Path:
    from moba_lanepush.data.writing import write_dataset
    from moba_lanepush.models import train_encoder

    frames, updates = (max(round(n * share), 2) for n in (_SCRATCH_FRAMES, _SCRATCH_UPDATES))
    print(f"Recording {frames:,} frames of play, and training an encoder on them.", flush=True)
    write_dataset(out / "dataset", frames, seed=seed, policy="expert", noise=0.4, progress=True)
    train_encoder(out / "encoder", data=out / "dataset", updates=updates, seed=seed)
    return out / "encoder"


def demo(
    out: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="By default a new one under runs/; naming it resumes it."),
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="First generate data and train a small encoder.")
    ] = False,
    steps: Annotated[
        int | None,
        Option(min=1, help="PPO's steps; from scratch, fewer shorten it all."),
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Train PPO on embeddings, and write its learning curve and a GIF of it playing."""
    from moba_lanepush.agents import Agent, as_policy, evaluate
    from moba_lanepush.agents.recipes import read_recipe, stages_of, train_stages
    from moba_lanepush.render.video import write_video
    from moba_lanepush.tasks.seeds import FIRST_TEST_SEED

    def report(agent: Agent, moment: str = "Before") -> None:
        print(f"{moment} training: {evaluate(agent, episodes=_GAMES)}", flush=True)

    # The recipe is tuned to the default encoder, and often fails on the small one.
    recipe = read_recipe(None if from_scratch else "demo")
    usual = _SCRATCH_STEPS if from_scratch else recipe[0]["steps"]
    steps = steps or usual
    job = {"from_scratch": from_scratch, "steps": steps, "seed": seed}
    with job_folder(out or _unused_folder(), "demo", job) as out:
        encoder = _train_small_encoder(out, seed, min(steps / usual, 1)) if from_scratch else None
        print("Training PPO on 48-number embeddings.", flush=True)
        stages = stages_of(recipe, encoder=encoder, steps=steps, seed=seed, before_training=report)
        agent = train_stages(out / "agent", stages)
        report(agent, "After")
        if not (out / "agent.gif").exists():
            seeds = range(FIRST_TEST_SEED, FIRST_TEST_SEED + _GAMES_SHOWN)
            pictures = viewing.pictures_of_play(as_policy(agent), agent.task, seeds)
            write_video(out / "agent.gif", pictures, RENDER_FPS)
    print(f"Learning curve: {out / 'agent' / 'curve.png'}\nThe agent playing: {out / 'agent.gif'}")

"""Training an agent in a run folder, resumably."""

import contextlib
import dataclasses
import io
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from tqdm import tqdm

from moba_lanepush.agents.agent import AGENT_SETTINGS, Agent, describe_observations, load_agent
from moba_lanepush.agents.curves import CurveRecorder, Point, plot_curve, write_curve
from moba_lanepush.agents.events import EventWriter
from moba_lanepush.agents.imitation import imitate_expert
from moba_lanepush.agents.ppo import build_ppo, tuned_for
from moba_lanepush.agents.sb3_env import make_sb3_env
from moba_lanepush.encoder import RAW, EncoderLike, load_unless_raw
from moba_lanepush.game.checks import whole_number
from moba_lanepush.game.layout import ScenarioLike, describe_scenario
from moba_lanepush.game.rules import RulesLike, as_rules
from moba_lanepush.game.seeds import training_seed
from moba_lanepush.models.checkpoints import (
    CHECKPOINT,
    CHECKPOINT_SECONDS,
    load_checkpoint,
    require_finite,
    save_checkpoint,
)
from moba_lanepush.models.machine import choose_device, training_process
from moba_lanepush.storage import PathLike, job_folder, write_bytes

DEFAULT_STEPS = 3_000_000


@contextlib.contextmanager
def _seeded_numpy(seed: int) -> Iterator[None]:
    """SB3 shuffles its batches with NumPy's global generator."""
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(before)  # noqa: NPY002


def _learn(
    model: PPO | MaskablePPO, folder: Path, steps: int, seed: int, progress: bool
) -> list[Point]:
    """Train from the folder's checkpoint, if it has one. Games in play at a stop start anew."""
    parts = (model.policy, [model.policy.optimizer])
    state = load_checkpoint(folder, *parts) or {"steps": 0, "curve": []}
    model.num_timesteps, points = state["steps"], [Point(*point) for point in state["curve"]]
    env_seed, saved = training_seed(seed, "agent", model.num_timesteps), time.monotonic()
    assert model.env is not None
    model.env.seed(env_seed)
    bar = tqdm(
        None,
        "steps",
        steps,
        initial=state["steps"],
        unit="step",
        unit_scale=True,
        disable=not progress,
    )

    def between_rollouts() -> None:
        nonlocal saved
        if points:
            bar.set_postfix_str(f"wins {points[-1].win_rate:.0%}", refresh=False)
        bar.update(min(model.num_timesteps, steps) - bar.n)
        if time.monotonic() - saved > CHECKPOINT_SECONDS or model.num_timesteps >= steps:
            save_checkpoint(folder, *parts, {"steps": model.num_timesteps, "curve": points})
            write_curve(folder, points)
            saved = time.monotonic()

    recorder = CurveRecorder(points, between_rollouts)
    model.set_logger(Logger(None, [EventWriter(folder / "tensorboard")]))
    with bar, _seeded_numpy(env_seed):
        try:
            model.learn(steps - model.num_timesteps, recorder, reset_num_timesteps=False)
        except (RuntimeError, ValueError):  # how torch refuses to draw from NaN
            require_finite(model.policy.parameters(), folder)
            raise
    return points


def train_agent(
    out: PathLike,
    scenario: ScenarioLike = "lane",
    side: str = "attackers",
    encoder: EncoderLike = None,
    *,
    team: bool = False,
    steps: int = DEFAULT_STEPS,
    network: str | None = None,
    masks: bool = False,
    reward: str = "shaped",
    rules: RulesLike = None,
    tuning: Mapping[str, Any] | None = None,
    start_from: PathLike | None = None,
    imitate: int = 0,
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = 1,
    progress: bool = True,
    before_training: Callable[[Agent], None] | None = None,
) -> Agent:
    """Train PPO in the folder `out`, and return the agent. The same call resumes a stopped run.

    Args:
        out: A new folder, which `load_agent` then opens.
        scenario: A name, a `Scenario` or a weighted mix.
        side: `attackers` or `defenders`.
        encoder: Any encoder, or `"raw"` for frames.
        team: Whether one shared policy plays every avatar of the side; each counts its own steps.
        steps: How many steps to learn from, rounded up to whole rollouts.
        network: `mlp`, `wide-mlp`, or for raw frames `cnn`, which is their default.
        masks: Whether to train sb3-contrib's `MaskablePPO`.
        reward: `shaped`, `sparse` or `bold`.
        rules: The game's numbers.
        tuning: PPO settings to override; see `Tuning`.
        start_from: The name or folder of an agent to go on from, of the same encoder and network.
        imitate: How many steps to spend copying the `expert` bot before PPO starts.
        seed: Decides the whole run.
        device: The networks are so small that a CPU is usually fastest.
        threads: CPU threads for torch.
        progress: Whether to show a bar.
        before_training: Called with the untrained agent.
    """
    loaded = load_unless_raw(encoder)
    network = network or ("cnn" if loaded is None else "mlp")
    tuned = tuned_for(loaded is None, network, tuning)
    if network == "cnn" and loaded is not None:
        raise ValueError("the cnn network reads frames; choose encoder 'raw', or the mlp network")
    parent = None if start_from is None else load_agent(start_from, loaded or RAW)
    if parent is not None and parent.settings["network"] != network:
        raise ValueError(f"{start_from} has the {parent.settings['network']} network; choose that")
    game: dict[str, Any] = {"scenario": scenario, "side": side, "team": team}
    game |= {"reward": reward, "rules": rules}
    env = make_sb3_env(tuned.num_envs, loaded or RAW, None, **game)
    settings = game | {
        "scenario": describe_scenario(scenario),
        "rules": dataclasses.asdict(as_rules(rules)),
        **describe_observations(loaded),
        "network": network,
        "masks": masks,
        "steps": whole_number("steps", steps, 1),
        "tuning": dataclasses.asdict(tuned),
        "start_from": parent and parent.settings["sha256"],
        "imitate": whole_number("imitate", imitate, 0),
        "seed": seed,
    }
    with training_process(threads, seed):
        model = build_ppo(env, tuned, network, masks, choose_device(device))
        if parent is not None:
            model.policy.load_state_dict(parent.weights())
        with job_folder(out, "agent training", settings) as folder:
            if not (folder / AGENT_SETTINGS).exists():
                if before_training is not None:
                    before_training(Agent(model.policy.state_dict(), loaded, settings))
                if imitate and not (folder / CHECKPOINT).exists():
                    env.seed(training_seed(seed, "imitation"))
                    imitate_expert(model.policy, env, imitate, progress)
                points = _learn(model, folder, steps, seed, progress)
                observed = "raw frames" if loaded is None else f"{loaded.size} numbers"
                plot_curve(folder / "curve.png", points, f"PPO on {observed}")
                archive = io.BytesIO()
                model.save(archive)
                write_bytes(folder / "model.zip", archive.getvalue())
                Agent(model.policy.state_dict(), loaded, settings).write(folder)
            (folder / CHECKPOINT).unlink(missing_ok=True)
    return load_agent(out, loaded)

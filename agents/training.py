"""Training an agent in a run folder, resumably."""

import contextlib
import dataclasses
import io
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from tqdm import tqdm

from moba_lanepush.agents.curves import (
    CURVE,
    CurveRecorder,
    Point,
    plot_curve,
    read_curve,
    write_curve,
)
from moba_lanepush.agents.events import EventWriter
from moba_lanepush.agents.imitation import imitate_expert
from moba_lanepush.agents.league import League, split_off_self
from moba_lanepush.agents.networks import choose_design
from moba_lanepush.agents.ppo import build_ppo, tuned_for
from moba_lanepush.agents.sb3_env import make_sb3_env
from moba_lanepush.checks import whole_number
from moba_lanepush.encoder import RAW, Encoder, EncoderLike, load_unless_raw
from moba_lanepush.models.checkpoints import CHECKPOINT, Checkpoints, require_finite
from moba_lanepush.models.machine import choose_device, training_process
from moba_lanepush.policies.agent import (
    AGENT_SETTINGS,
    Agent,
    AgentPolicy,
    describe_observations,
    load_agent,
)
from moba_lanepush.policies.loading import task_for
from moba_lanepush.policies.records import describe_reward, describe_task, policies_in
from moba_lanepush.storage import PathLike, job_folder, read_record, write_bytes
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.seeds import training_seed
from moba_lanepush.tasks.task import BOTH, NEVER, Task, TaskSettings

DEFAULT_STEPS = 3_000_000
_MODEL, _PLOT, _IMITATION = "model.zip", "curve.png", "imitation.safetensors"


@contextlib.contextmanager
def _seeded_numpy(seed: int) -> Iterator[None]:
    """SB3 shuffles its batches with NumPy's global generator."""
    before = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed % 2**32)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(before)  # noqa: NPY002


@dataclasses.dataclass
class _Run:
    """A model that learns in a locked folder."""

    model: PPO | MaskablePPO
    folder: Path
    task: Task
    encoder: Encoder | None
    settings: dict[str, Any]
    progress: bool
    league: League | None
    parent: Agent | None
    curve: list[Point] = dataclasses.field(default_factory=list)

    def agent(self) -> Agent:
        weights = self.model.policy.state_dict().items()
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in weights}
        return Agent(arrays, self.encoder, self.settings, self.folder.absolute())

    def take_weights(self, agent: Agent) -> None:
        self.model.policy.load_state_dict({k: torch.tensor(v) for k, v in agent.weights.items()})

    def take_up_finished_agent(self) -> None:
        """Go on from the folder's own agent. Its optimiser's state is gone, and starts anew."""
        agent, rollout = (
            load_agent(self.folder, self.encoder),
            self.model.n_steps * self.model.n_envs,
        )
        self.take_weights(agent)
        self.model.num_timesteps = -(-agent.settings["steps"] // rollout) * rollout
        self.curve = read_curve(self.folder) if (self.folder / CURVE).exists() else []

    def imitate(self) -> None:
        assert self.model.env is not None
        self.model.env.seed(training_seed(self.settings["seed"], "imitation"))
        path, steps = self.folder / _IMITATION, self.settings["imitate"]
        imitate_expert(self.model.policy, self.model.env, steps, path, self.progress)

    def learn(self) -> None:
        """Train from the folder's checkpoint, if it has one. Games in play at a stop start anew."""
        model, steps = self.model, self.settings["steps"]
        checkpoints = Checkpoints(self.folder / CHECKPOINT, model.policy, [model.policy.optimizer])
        if state := checkpoints.load():
            model.num_timesteps, self.curve = state["steps"], [Point(*p) for p in state["curve"]]
        done, points = model.num_timesteps, self.curve
        assert model.env is not None
        model.env.seed(env_seed := training_seed(self.settings["seed"], "agent", done))
        if self.league is not None:
            self.league.open(self.folder, self.agent(), done, self.parent)
        bar = tqdm(
            None,
            "steps",
            steps,
            initial=done,
            unit="step",
            unit_scale=True,
            disable=not self.progress,
        )

        def between_rollouts() -> None:
            if self.league is not None:
                self.league.keep_up(self.agent, model.num_timesteps)
                bar.set_postfix_str(self.league.standing, refresh=False)
            elif points:
                bar.set_postfix_str(f"wins {points[-1].win_rate:.0%}", refresh=False)
            bar.update(min(model.num_timesteps, steps) - bar.n)
            if checkpoints.is_due() or model.num_timesteps >= steps:
                with contextlib.suppress(PermissionError):  # Excel locks a file that it shows
                    write_curve(self.folder, points)
                checkpoints.save({"steps": model.num_timesteps, "curve": points})

        recorder = CurveRecorder(points, between_rollouts, self.task.longest_game)
        model.set_logger(Logger(None, [EventWriter(self.folder / "tensorboard")]))
        with bar, _seeded_numpy(env_seed), checkpoints:
            try:
                model.learn(steps - done, recorder, reset_num_timesteps=False)
            except (RuntimeError, ValueError):  # how torch refuses to draw from NaN
                require_finite(model.policy.parameters(), checkpoints.path)
                raise

    def write_extras(self, only_missing: bool) -> None:
        """Write what the folder holds beside the agent."""
        if (self.folder / CHECKPOINT).exists():
            write_curve(self.folder, self.curve)
        if not (only_missing and (self.folder / _PLOT).exists()):
            observed = "raw frames" if self.encoder is None else f"{self.encoder.size} numbers"
            plot_curve(self.folder / _PLOT, self.curve, f"PPO on {observed}")
        if not (only_missing and (self.folder / _MODEL).exists()):
            self.model.save(archive := io.BytesIO())
            write_bytes(self.folder / _MODEL, archive.getvalue())

    def finish(self, before_training: Callable[[Agent], None] | None) -> None:
        """Do whatever the folder still lacks. A checkpoint stays until the agent is whole."""
        folder, others = self.folder, policies_in(self.task)
        resumes, is_new = (folder / CHECKPOINT).exists(), not (folder / AGENT_SETTINGS).exists()
        if not resumes and not is_new:
            self.take_up_finished_agent()
        if self.model.num_timesteps >= self.settings["steps"] and not all(
            p.is_storable for p in others
        ):
            raise FileExistsError(
                f"{folder} holds a finished agent, whose function or model in another seat may not "
                "be this one; choose another folder, or more steps"
            )
        for other in others:
            other.store(folder)
        if is_new and before_training is not None:
            before_training(self.agent())
        if is_new and not resumes and self.settings["imitate"]:
            self.imitate()
        if learns := self.model.num_timesteps < self.settings["steps"]:
            self.learn()
        self.write_extras(only_missing=not learns)
        if (
            learns
            or read_record(folder / AGENT_SETTINGS, "agent")["steps"] != self.settings["steps"]
        ):
            self.agent().write(folder)
        for name in (_IMITATION, CHECKPOINT):
            (folder / name).unlink(missing_ok=True)


def train_agent(
    out: PathLike,
    scenario: ScenarioLike | None = None,
    side: str | None = None,
    encoder: EncoderLike = None,
    *,
    steps: int = DEFAULT_STEPS,
    network: str | None = None,
    masks: bool | None = None,
    stack: int | None = None,
    shared_trunk: bool | None = None,
    tuning: Mapping[str, Any] | None = None,
    league: Mapping[str, Any] | None = None,
    start_from: PathLike | None = None,
    imitate: int = 0,
    seed: int = 0,
    device: str = "cpu",
    threads: int | None = 1,
    progress: bool = True,
    before_training: Callable[[Agent], None] | None = None,
    **settings: Unpack[TaskSettings],
) -> Agent:
    """Train PPO in the folder `out`, and return the agent.

    The same call resumes a stopped run, and with more `steps` goes on with a finished one.

    Args:
        out: A new folder, which `load_agent` then opens.
        scenario: A name, a `Scenario` or a weighted mix.
        side: `attackers` or `defenders`; by default the scenario's own.
        encoder: Any encoder, or `"raw"` for frames.
        steps: How many steps to learn from, rounded up to whole rollouts. Each seat counts its own.
        network: `mlp` or `wide-mlp`; for raw frames also `cell-cnn`, their default,
            `cell-cnn-3x3` or `cnn`.
        masks: Whether to train sb3-contrib's `MaskablePPO`.
        stack: How many of its latest observations the agent sees; by default 1.
        shared_trunk: Whether the actor and the critic share their hidden layers.
        tuning: PPO settings to override; see `Tuning`.
        league: With `opponent="self"`, settings to override; see `SelfPlay`.
        start_from: The name or folder of an agent to go on from. Its task, encoder and design
            hold unless they are given.
        imitate: How many steps to spend copying the `expert` bot before PPO starts.
        seed: Decides the whole run.
        device: The networks are so small that a CPU is usually fastest.
        threads: CPU threads for torch.
        progress: Whether to show a bar.
        before_training: Called with the untrained agent.
        settings: The rest of the task; see `TaskSettings`. Among the opponents may be `"self"`.
    """
    parent = None if start_from is None else load_agent(start_from, encoder)
    loaded = load_unless_raw(encoder) if parent is None else parent.encoder
    self_play = split_off_self(settings, league)
    task = task_for(AgentPolicy(parent) if parent else None, scenario, side, **settings)
    if task.side == BOTH or task.longest_game == NEVER:
        raise ValueError("a learning curve needs one side's wins, and games that end at some tick")
    asked = {"network": network, "masks": masks, "stack": stack, "shared_trunk": shared_trunk}
    design = choose_design(loaded is None, parent.settings if parent else None, **asked)
    tuned = tuned_for(loaded is None, design.network, tuning)
    record = describe_task(task) | {
        "team": task.team,
        "reward": describe_reward(task),
        **describe_observations(loaded),
        **design.described(),
        **({"self_play": vars(self_play)} if self_play else {}),
        "steps": whole_number("steps", steps, 1),
        "tuning": dataclasses.asdict(tuned),
        "start_from": parent and parent.digest,
        "imitate": whole_number("imitate", imitate, 0),
        "seed": whole_number("seed", seed, 0),
    }
    rivals = League(task, self_play, tuned.num_envs, loaded or RAW) if self_play else None
    env = rivals.env if rivals else make_sb3_env(tuned.num_envs, loaded or RAW, task=task)
    place = choose_device(device)
    with training_process(threads, seed, place):
        model = build_ppo(env, tuned, design, place)
        with job_folder(out, "agent training", record, budget="steps") as folder:
            run = _Run(model, folder, task, loaded, record, progress, rivals, parent)
            if parent is not None:
                run.take_weights(parent)
            run.finish(before_training)
    return load_agent(Path(out), loaded)

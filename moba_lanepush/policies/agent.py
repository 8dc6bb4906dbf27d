"""A trained policy with its encoder, stored as JSON and safetensors, which acts without torch."""

import functools
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike

from moba_lanepush.checks import require_known
from moba_lanepush.encoder import (
    RAW,
    SHIPPED,
    Encoder,
    EncoderLike,
    SavedEncoder,
    load_saved_encoder,
    load_unless_raw,
)
from moba_lanepush.engine.frames import checked_frames
from moba_lanepush.engine.vocabulary import ACTION_COUNT, FRAME_SHAPE, Floats
from moba_lanepush.graph import Graph
from moba_lanepush.policies.interface import Policy, Turn
from moba_lanepush.policies.records import read_task
from moba_lanepush.storage import (
    BUILT_IN,
    PathLike,
    built_in_name,
    checksum,
    inside,
    read_checked,
    read_record,
    write_bytes,
    write_record,
)
from moba_lanepush.tasks.task import Task

AGENT_SETTINGS, _POLICY, _ENCODER = "agent.json", "policy.safetensors", "encoder"
SHIPPED_AGENTS = SHIPPED.with_name("agents")
# Each network's actor, exported from torch with its weights as inputs.
NETWORK_GRAPHS = SHIPPED.with_name("networks")
_FUNCTION, _SHIPPED_ENCODER = "function", "shipped_encoder"
_SAMPLE_FRAME = np.linspace(0, 1, np.prod(FRAME_SHAPE), dtype=np.float32).reshape(FRAME_SHAPE)


def describe_observations(encoder: Encoder | None) -> dict[str, Any]:
    """Return what an agent records of its encoder. A function is known by a sample output."""
    if encoder is None:
        return {"embedding_space": RAW}
    if isinstance(encoder, SavedEncoder):
        return {"embedding_space": encoder.embedding_space, "encoder_sha256": encoder.digest}
    return {"embedding_space": _FUNCTION, "sample": encoder.encode(_SAMPLE_FRAME).tolist()}


@functools.cache
def _actor(network: str) -> Graph:
    require_known("network", network, sorted(path.stem for path in NETWORK_GRAPHS.glob("*.onnx")))
    return Graph((NETWORK_GRAPHS / f"{network}.onnx").read_bytes(), f"the {network} network")


class Agent:
    """Turns frames into actions.

    Attributes:
        weights: The state dict of its SB3 policy, as arrays.
        encoder: What it applies to frames first, or `None` if it reads them raw.
        settings: How it was trained.
        folder: Where it was read from, if anywhere.
        masked: Whether it was trained with action masks, and so needs them.
        stack: How many of its latest frames it sees. With more than one, it needs `predict`.
        greedy: Whether it takes its likeliest action instead of drawing one.
    """

    def __init__(
        self,
        weights: Mapping[str, Floats],
        encoder: Encoder | None,
        settings: Mapping[str, Any],
        folder: Path | None = None,
    ) -> None:
        self.weights, self.encoder, self.settings = dict(weights), encoder, dict(settings)
        self.folder, self.greedy = folder, False
        self.masked: bool = settings["masks"]
        self.stack: int = settings.get("stack", 1)
        self._actor = _actor(settings["network"])
        self._rng: np.random.Generator | None = None

    def __repr__(self) -> str:
        return f"<Agent {self.digest[:12]}, trained on {self.settings['steps']:,} steps>"

    @functools.cached_property
    def digest(self) -> str:
        """The hash of its weights."""
        return checksum(safetensors.numpy.save(self.weights))

    @property
    def task(self) -> Task:
        """What it was trained on."""
        return read_task(self.settings, self.folder)

    def seed(self, seed: int) -> None:
        """Make what `act` draws from now on repeatable. In a seat, the game's seed decides."""
        self._rng = np.random.default_rng(seed)

    def _observe(self, frames: ArrayLike) -> Floats:
        return checked_frames(frames) if self.encoder is None else self.encoder.encode(frames)

    def _logits_of(self, seen: Floats) -> Floats:
        axes = len(FRAME_SHAPE) if self.encoder is None else 1
        rows = seen.reshape(-1, math.prod(seen.shape[-axes:]))
        logits = self._actor.run("logits", rows, (ACTION_COUNT,), self.weights)
        return logits.reshape(*seen.shape[:-axes], ACTION_COUNT)

    def logits(self, frames: ArrayLike) -> Floats:
        """Return each action's logit, for one frame or whatever its encoder reads, or a batch."""
        if self.stack > 1:
            raise ValueError(
                f"this agent remembers {self.stack} frames; call "
                "`action, state = agent.predict(frame, state)`, with state=None as a game begins"
            )
        return self._logits_of(self._observe(frames))

    def recall(self, frames: ArrayLike, state: Any, starts: Any) -> tuple[Floats, Floats]:
        """Return the logits, and the new stack. As in SB3, zeros stand for the time before."""
        seen = self._observe(frames)
        width = seen.shape[-1]
        stack = np.zeros((*seen.shape[:-1], self.stack * width), np.float32)
        if state is not None:
            if np.shape(state) != stack.shape:
                raise ValueError("the state is that of another batch or agent; begin with None")
            stack[..., :-width] = state[..., width:]
        if starts is not None:
            stack[np.asarray(starts, np.bool_).squeeze()] = 0
        stack[..., -width:] = seen
        return self._logits_of(stack), stack

    def _choose(self, scores: Any, masks: ArrayLike | None, greedy: bool | None) -> Any:
        if self.masked and masks is None:
            raise ValueError("this agent needs masks: act(frames, env.unwrapped.action_masks())")
        if not (self.greedy if greedy is None else greedy):
            # Unless seeded it keeps no generator, which its copies would share.
            scores = scores + (self._rng or np.random.default_rng()).gumbel(size=scores.shape)
        actions = _best(scores, masks)
        return actions if actions.ndim else int(actions)

    def act(
        self, frames: ArrayLike, masks: ArrayLike | None = None, greedy: bool | None = None
    ) -> Any:
        """Return an action for one frame, or whatever its encoder reads; or actions for a batch."""
        return self._choose(self.logits(frames), masks, greedy)

    def predict(
        self,
        frames: ArrayLike,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool | None = None,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Any, Floats]:
        """As SB3's `predict`: return what `act` does, and the state for the next tick."""
        logits, state = self.recall(frames, state, episode_start)
        return self._choose(logits, action_masks, deterministic), state

    __call__ = act

    def write(self, folder: Path) -> None:
        """Write the agent and its encoder into a folder. The settings come last."""
        folder.mkdir(exist_ok=True)
        if isinstance(self.encoder, SavedEncoder):
            self.encoder.write(folder / _ENCODER)
        write_bytes(folder / _POLICY, safetensors.numpy.save(self.weights))
        settings = {name: each for name, each in self.settings.items() if name != _SHIPPED_ENCODER}
        write_record(folder / AGENT_SETTINGS, "agent", settings | {"sha256": self.digest})


def _best(scores: Any, masks: ArrayLike | None) -> Any:
    if masks is not None:
        if np.shape(masks) != scores.shape:
            raise ValueError(f"expected masks of shape {scores.shape}, not {np.shape(masks)}")
        scores = np.where(masks, scores, -np.inf)
    return scores.argmax(-1)


class AgentPolicy(Policy):
    """An agent in a seat. Two are equal if they would choose alike."""

    def __init__(self, agent: Agent, greedy: bool = False) -> None:
        self.agent, self.greedy = agent, greedy or agent.greedy
        self.remembers = agent.stack > 1
        seen = describe_observations(agent.encoder)
        self.is_storable = seen["embedding_space"] != _FUNCTION
        self._identity = {"agent": agent.digest, "greedy": self.greedy, **seen}
        is_shipped = agent.folder is not None and agent.folder.parent == SHIPPED_AGENTS
        is_unchanged = seen.items() <= agent.settings.items() and not self.greedy
        self._name = agent.folder.name if agent.folder and is_shipped and is_unchanged else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AgentPolicy) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self.agent.digest)

    def __str__(self) -> str:
        return self._name or repr(self.agent)

    def choose(self, turn: Turn, memory: Any) -> tuple[ArrayLike, Any]:
        frames = turn.frames()
        # A batch of one is rounded otherwise than any other, and a game must replay alone.
        rows: Any = [0, 0] if len(frames) == 1 else slice(None)
        if self.remembers:
            slots = turn.slots[rows]
            before = None if memory is None else memory[slots]
            logits, stacks = self.agent.recall(frames[rows], before, turn.starts()[rows])
            shape = (turn.slot_count, *stacks.shape[1:])
            memory = np.zeros(shape, np.float32) if memory is None else memory.copy()
            memory[slots] = stacks
        else:
            logits = self.agent.logits(frames[rows])
        scores = logits[: len(frames)] + (0 if self.greedy else turn.noise())
        return _best(scores, turn.masks() if self.agent.masked else None), memory

    def own_tasks(self) -> list[Task]:
        return [self.agent.task]

    def _folder_name(self) -> str:
        return f"agent-{checksum(json.dumps(self._identity).encode())[:12]}"

    def describe(self) -> Any:
        if not self.is_storable:
            return super().describe()
        stored = {"agent": self.agent.digest, "greedy": self.greedy, "folder": self._folder_name()}
        return self._name or stored

    def store(self, folder: Path) -> None:
        if self.is_storable and not self._name:
            self.agent.write(folder / self._folder_name())


def _own_encoder(folder: Path, settings: Mapping[str, Any]) -> Encoder | None:
    if settings["embedding_space"] == _FUNCTION:
        raise ValueError(f"the agent in {folder} was trained on a function; pass it as encoder=")
    if settings["embedding_space"] == RAW:
        return None
    # A shipped agent names a shipped encoder, where others hold a copy.
    named = settings.get(_SHIPPED_ENCODER)
    return load_saved_encoder(f"{BUILT_IN}{named}" if named else inside(folder, _ENCODER))


def _agent_encoder(folder: Path, own: Mapping[str, Any], chosen: EncoderLike) -> Encoder | None:
    encoder = _own_encoder(folder, own) if chosen is None else load_unless_raw(chosen)
    space, other = own["embedding_space"], describe_observations(encoder)
    if isinstance(encoder, SavedEncoder) and encoder.digest == own.get("encoder_sha256"):
        return encoder
    if (folder / _ENCODER).is_dir() and (held := _own_encoder(folder, own)):
        space = describe_observations(held)["embedding_space"]  # an older record may be wrong
    ours, theirs = own.get("sample", []), other.get("sample", [])
    alike = len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=1e-3, atol=1e-3)
    if other["embedding_space"] != space or not alike:
        raise ValueError(
            f"{chosen!r} does not give the embedding space that the agent in {folder} was "
            f"trained on ({space[:12]}); use the agent's own encoder"
        )
    return encoder


def shipped_agents() -> list[str]:
    """Return the names of the agents inside the package."""
    return sorted(path.parent.name for path in SHIPPED_AGENTS.glob(f"*/{AGENT_SETTINGS}"))


def shipped_recipes() -> dict[str, Path]:
    """Return the training recipes inside the package, by name."""
    return {path.stem: path for path in sorted(SHIPPED.with_name("recipes").glob("*.toml"))}


def load_agent(agent: PathLike, encoder: EncoderLike = None) -> Agent:
    """Open a shipped agent by its name, or a folder from `lanepush train`.

    `encoder` may be another than its own, of the same embedding space.
    """
    name = built_in_name(agent, shipped_agents(), AGENT_SETTINGS)
    folder = SHIPPED_AGENTS / name if name else Path(agent)
    if not folder.is_dir():
        raise ValueError(
            f"unknown agent {str(agent)!r}; choose from {', '.join(shipped_agents())}, "
            "or give the folder of a trained agent"
        )
    settings = read_record(folder / AGENT_SETTINGS, "agent")
    stored = safetensors.numpy.load(read_checked(folder, _POLICY, settings["sha256"]))
    weights = {name: each.astype(np.float32) for name, each in stored.items()}  # some ship halved
    return Agent(weights, _agent_encoder(folder, settings, encoder), settings, folder.absolute())

"""A trained policy with its encoder, stored as JSON and safetensors."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike
from stable_baselines3.common.policies import ActorCriticPolicy

from moba_lanepush.agents.networks import policy_arguments
from moba_lanepush.encoder import (
    RAW,
    SHIPPED,
    Encoder,
    EncoderLike,
    SavedEncoder,
    checked_frames,
    load_unless_raw,
    shipped_encoders,
)
from moba_lanepush.envs.common import frame_space
from moba_lanepush.game.vocabulary import ACTION_COUNT, FRAME_SHAPE
from moba_lanepush.models.export import weight_bytes
from moba_lanepush.storage import (
    PathLike,
    checksum,
    inside,
    read_checked,
    read_record,
    write_bytes,
    write_record,
)

AGENT_SETTINGS, _POLICY, _ENCODER = "agent.json", "policy.safetensors", "encoder"
SHIPPED_AGENTS = SHIPPED.with_name("agents")
_FUNCTION = "function"
_SAMPLE_FRAME = np.linspace(0, 1, np.prod(FRAME_SHAPE), dtype=np.float32).reshape(FRAME_SHAPE)


def describe_observations(encoder: Encoder | None) -> dict[str, Any]:
    """Return what an agent records of its encoder. A function is known by a sample output."""
    if encoder is None:
        return {"embedding_space": RAW}
    if isinstance(encoder, SavedEncoder):
        return {"embedding_space": encoder.embedding_space, "encoder_sha256": encoder.digest}
    return {"embedding_space": _FUNCTION, "sample": encoder.encode(_SAMPLE_FRAME).tolist()}


class Agent:
    """Turns frames into actions.

    Attributes:
        encoder: What it applies to frames first, or `None` if it reads them raw.
        settings: How it was trained.
        masked: Whether it was trained with action masks, and so needs them.
        greedy: Whether it takes its likeliest action instead of drawing one.
    """

    def __init__(
        self,
        weights: Mapping[str, torch.Tensor],
        encoder: Encoder | None,
        settings: Mapping[str, Any],
    ) -> None:
        self.encoder, self.settings = encoder, dict(settings)
        self.masked: bool = settings["masks"]
        self.greedy = False
        self._chance = np.random.default_rng()
        with torch.random.fork_rng([]):  # building a network should not move the caller's stream
            self._policy = ActorCriticPolicy(
                frame_space() if encoder is None else encoder.space(),
                spaces.Discrete(ACTION_COUNT),
                lambda _: 0.0,
                ortho_init=False,
                optimizer_class=_no_optimiser,  # type: ignore[arg-type]
                **policy_arguments(settings["network"]),
            )
        self._policy.load_state_dict(weights)

    def __repr__(self) -> str:
        digest = checksum(weight_bytes(self.weights()))
        return f"<Agent {digest[:12]}, trained on {self.settings['steps']:,} steps>"

    def weights(self) -> dict[str, torch.Tensor]:
        """Return the state dict of its SB3 policy."""
        return self._policy.state_dict()

    def seed(self, seed: int) -> None:
        """Make the actions that it draws from now on repeatable."""
        self._chance = np.random.default_rng(seed)

    def act(
        self, frames: ArrayLike, masks: ArrayLike | None = None, greedy: bool | None = None
    ) -> Any:
        """Return an action for one frame, or whatever its encoder reads; or actions for a batch."""
        if self.masked and masks is None:
            raise ValueError("this agent needs masks: act(frames, env.unwrapped.action_masks())")
        array = checked_frames(frames) if self.encoder is None else self.encoder.encode(frames)
        shape = FRAME_SHAPE if self.encoder is None else (self.encoder.size,)
        seen = torch.tensor(array.reshape(-1, *shape))
        with torch.no_grad():
            features = self._policy.pi_features_extractor(seen)
            scores = self._policy.action_net(self._policy.mlp_extractor.forward_actor(features))
        scores = scores.numpy().reshape(*array.shape[: -len(shape)], ACTION_COUNT)
        if not (self.greedy if greedy is None else greedy):
            scores = scores + self._chance.gumbel(size=scores.shape)
        if masks is not None:
            if np.shape(masks) != scores.shape:
                raise ValueError(f"expected masks of shape {scores.shape}, not {np.shape(masks)}")
            scores = np.where(masks, scores, -np.inf)
        return int(scores.argmax()) if scores.ndim == 1 else scores.argmax(-1)

    __call__ = act

    def write(self, folder: Path) -> None:
        """Write the agent and its encoder into a folder. The settings come last."""
        if isinstance(self.encoder, SavedEncoder):
            self.encoder.write(folder / _ENCODER)
        weights = weight_bytes(self.weights())
        write_bytes(folder / _POLICY, weights)
        write_record(
            folder / AGENT_SETTINGS, "agent", self.settings | {"sha256": checksum(weights)}
        )


def _no_optimiser(*_: Any, **__: Any) -> None:
    """An agent only acts, and torch's optimisers take a second to import."""


def _agent_encoder(folder: Path, own: Mapping[str, Any], chosen: EncoderLike) -> Encoder | None:
    space = own["embedding_space"]
    if chosen is None and space == _FUNCTION:
        raise ValueError(f"the agent in {folder} was trained on a function; pass it as encoder=")
    if chosen is None:
        # A shipped agent names a shipped encoder, where others hold a copy.
        named = own.get("shipped_encoder")
        held = named if named in shipped_encoders() else inside(folder, _ENCODER)
        chosen = RAW if space == RAW else held
    encoder = load_unless_raw(chosen)
    other = describe_observations(encoder)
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


def load_agent(agent: PathLike, encoder: EncoderLike = None) -> Agent:
    """Open a shipped agent, or a folder from `lanepush train`.

    `encoder` may be another than its own, of the same embedding space.
    """
    folder = SHIPPED_AGENTS / agent if agent in shipped_agents() else Path(agent)
    if not folder.is_dir():
        raise ValueError(
            f"unknown agent {str(agent)!r}; choose from {', '.join(shipped_agents())}, "
            "or give the folder of a trained agent"
        )
    settings = read_record(folder / AGENT_SETTINGS, "agent")
    weights = safetensors.torch.load(read_checked(folder, _POLICY, settings["sha256"]))
    return Agent(weights, _agent_encoder(folder, settings, encoder), settings)

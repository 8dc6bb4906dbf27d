"""Bring a game that reports a padded list of entities: python entity_list.py [UPDATES]

To use your own game, replace `observe` and `recorded_pairs`.
"""

import sys
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from moba_lanepush import generate_frames
from moba_lanepush.agents import evaluate, load_agent
from moba_lanepush.models import transfer_encoder

SLOTS = 32  # a crowded frame's last objects are left out
rng = np.random.default_rng(0)


def observe(frames: np.ndarray) -> np.ndarray:
    """Return (N, SLOTS, 6): each object's cell and channels in random order, then rows of zeros."""
    cells = frames.reshape(len(frames), 63, 5)
    is_object = cells[..., 0] > 0
    order = np.argsort(rng.random(is_object.shape) - is_object)[:, :SLOTS, None]
    entities = np.concatenate([order, np.take_along_axis(cells, order, 1)], -1, dtype=np.float32)
    return entities * (entities[..., 1:2] > 0)


def recorded_pairs(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for seed, policy in enumerate([None, "rush", "expert", "expert"]):
        frames = generate_frames(count // 4, seed=seed, policy=policy)
        yield observe(frames), frames


class EntityNetwork(nn.Module):
    """Describes each entity, and adds it at its cell. The sum makes the order irrelevant."""

    def __init__(self) -> None:
        super().__init__()
        self.kinds = nn.Embedding(15, 16)
        self.describe = nn.Sequential(nn.Linear(21, 64), nn.ReLU(), nn.Linear(64, 12))
        self.direct = nn.Linear(63 * 12, 48)
        self.hidden = nn.Sequential(nn.Linear(63 * 12, 128), nn.ReLU(), nn.Linear(128, 48))

    def forward(self, entities: torch.Tensor) -> torch.Tensor:
        cell, kind, amounts, team = entities.split([1, 1, 3, 1], -1)
        places = ((cell == torch.arange(63, device=cell.device)) & (kind > 0)).float()
        side = (team == 0.5).float() - (team == 1).float()
        own_side = (side * places[..., 31:32]).sum(1, keepdim=True)  # cell 31 is the centre
        kinds = self.kinds((kind[..., 0] * 14).round().long())
        described = self.describe(torch.cat([kinds, amounts * 4, side, side * own_side], -1))
        cells = (places.transpose(1, 2) @ described).flatten(1)
        return self.direct(cells) + self.hidden(cells)


updates = int(sys.argv[1]) if len(sys.argv) > 1 else 3000
torch.manual_seed(0)
pairs = recorded_pairs(100 * updates)
encoder = transfer_encoder(
    f"runs/entities-{updates}", pairs, "fca", EntityNetwork(), updates=updates
)
print(f"Exact objects in held-out pairs: {encoder.settings['held_out']['exact_objects']:.1%}")

agent = load_agent("ppo", encoder=encoder)
agent.seed(0)
print("ppo on frames:  ", evaluate("ppo"))
print("ppo on entities:", evaluate(lambda frames: agent.act(observe(frames))))

"""Compare your own attention block with shipped ones: python new_attention_block.py [UPDATES]

It is trained as the `-v1` variants were. To see how PPO learns from it:

    lanepush study --agents --suite --only plain-v1 --add runs/self-gate-1000
"""

import sys

import torch
from torch import nn

from moba_lanepush import load_encoder
from moba_lanepush.data.measures import held_out_frames, measure_encoder
from moba_lanepush.encoder import shipped_frame_encoders
from moba_lanepush.models import train_encoder


class SelfGate(nn.Module):
    """Each cell gates its own channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Conv2d(channels, channels, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * torch.sigmoid(self.gate(x))


updates = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000
recipe = {"start_from": "plain-v1", "updates": updates, "learning_rate": 0.003}
encoders = {"self-gate": train_encoder(f"runs/self-gate-{updates}", SelfGate, **recipe)}
encoders |= {name: load_encoder(name) for name in shipped_frame_encoders() if "-v1" in name}
frames = held_out_frames(2_000)["played"]
for name, encoder in encoders.items():
    print(f"{name:16}{measure_encoder(encoder, frames)}")

"""Compare your own attention block with shipped ones: python new_attention_block.py [UPDATES]

The default is as many updates as most shipped encoders had; docs/encoders.md lists them.
"""

import sys

import torch
from torch import nn

from moba_lanepush import load_encoder
from moba_lanepush.data.measures import held_out_frames, measure_encoder
from moba_lanepush.encoder import shipped_frame_encoders
from moba_lanepush.models import train_encoder
from moba_lanepush.models.training import DEFAULT_UPDATES


class SelfGate(nn.Module):
    """Each cell gates its own channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Conv2d(channels, channels, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * torch.sigmoid(self.gate(x))


updates = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_UPDATES
encoders = {"self-gate": train_encoder(f"runs/self-gate-{updates}", SelfGate, updates=updates)}
encoders |= {name: load_encoder(name) for name in shipped_frame_encoders()}
frames = held_out_frames(2_000)["scatter"]
for name, encoder in encoders.items():
    print(f"{name:16}{measure_encoder(encoder, frames)}")

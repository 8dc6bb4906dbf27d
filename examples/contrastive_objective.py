"""Train an encoder under your own objective: python contrastive_objective.py [UPDATES]

A head guesses, from a frame's embedding and an action, which of the batch's next frames follows
(InfoNCE; van den Oord et al., 2018). To see how PPO learns from the result:

    lanepush study --agents --suite --only plain-v1 --add runs/contrastive-5000
"""

import sys

import torch
from torch import Tensor, nn
from torch.nn import functional

from moba_lanepush import Action, generate_transitions
from moba_lanepush.models import ConvA2E, Objective, load_model, train_encoder


class Contrastive(Objective):
    """Reads one later frame, after the player's own action."""

    ticks = 1

    def __init__(self) -> None:
        super().__init__()
        self.guess = nn.Sequential(nn.Linear(48 + len(Action), 128), nn.ReLU(), nn.Linear(128, 48))

    def scores(self, embeddings: Tensor, actions: Tensor, later: Tensor) -> Tensor:
        """Return how well each guess fits each later embedding: (N, N)."""
        guesses = self.guess(torch.cat([embeddings, functional.one_hot(actions, len(Action))], 1))
        return 10 * functional.normalize(guesses) @ functional.normalize(later).T

    def loss(self, model: ConvA2E, frames: Tensor, *others: Tensor) -> Tensor:
        _masks, actions, later = others
        embeddings = model.embed(frames)
        scores = self.scores(embeddings, actions[:, 0, 0], model.embed(later[:, 0, 0]))
        contrast = functional.cross_entropy(scores, torch.arange(len(scores), device=scores.device))
        # Detached, the decoder shows what the embedding keeps, and has no say in it.
        return contrast + self.decoding_loss(model.decoder(embeddings.detach()), frames)


updates = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000
encoder = train_encoder(f"runs/contrastive-{updates}", objective=Contrastive, updates=updates)

model = load_model(encoder, objective=Contrastive)
frames, _, actions, later = map(torch.from_numpy, generate_transitions(500, "lane", seed=1))
with torch.no_grad():
    scores = model.objective.scores(
        model.embed(frames), actions[:, 0, 0], model.embed(later[:, 0, 0])
    )
found = (scores.argmax(1) == torch.arange(len(scores))).float().mean()
print(f"It finds the next frame among {len(scores)} in {found:.0%} of cases.")

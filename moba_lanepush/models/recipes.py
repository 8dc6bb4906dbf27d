"""How each objective is optimised."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from moba_lanepush.checks import real_number, whole_number
from moba_lanepush.models.machine import KeepFloat32, emulates_bfloat16

_WARM_UP_UPDATES, _DECAY_SHARE = 100, 0.7


class Recipe(NamedTuple):
    """An objective's defaults.

    Attributes:
        optimisers: Builds the optimisers of a model, given a learning rate.
        schedule: The learning rate's factor, given an update's number and how many there are.
    """

    batch_size: int
    learning_rate: float
    gradient_limit: float | None
    optimisers: Callable[[nn.Module, float], list[Optimizer]]
    schedule: Callable[[int, int], float]

    def changed(self, batch_size: int | None, learning_rate: float | None) -> "Recipe":
        """Return the recipe with those of a user's settings that are given."""
        size = self.batch_size if batch_size is None else batch_size
        rate = self.learning_rate if learning_rate is None else learning_rate
        return self._replace(
            batch_size=whole_number("batch_size", size, 2, 32_000),
            learning_rate=real_number("learning_rate", rate, 1e-9, 1),
        )

    def described(self) -> dict[str, float]:
        """Return what a run records of it."""
        return {"batch_size": self.batch_size, "learning_rate": self.learning_rate}

    def descend(
        self, model: nn.Module, optimisers: list[Optimizer], loss: Tensor, update: int, updates: int
    ) -> None:
        """Make one of a run's updates."""
        model.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        if self.gradient_limit:
            nn.utils.clip_grad_norm_(model.parameters(), self.gradient_limit, foreach=True)
        precision = KeepFloat32() if emulates_bfloat16(loss.device) else contextlib.nullcontext()
        for optimiser in optimisers:
            rate = optimiser.defaults["lr"] * self.schedule(update, updates)
            optimiser.param_groups[0]["lr"] = rate
            with precision:
                optimiser.step()


def _adam(model: nn.Module, rate: float) -> list[Optimizer]:
    return [torch.optim.Adam(model.parameters(), rate, fused=True)]


def _muon_and_adam(model: nn.Module, rate: float) -> list[Optimizer]:
    """Muon, which takes only matrices, needs fewer frames than Adam does."""
    matrices = [parameter for parameter in model.parameters() if parameter.ndim == 2]
    others = [parameter for parameter in model.parameters() if parameter.ndim != 2]
    optimisers: list[Optimizer] = []
    if matrices:
        muon = torch.optim.Muon(matrices, rate, 0.01, ns_steps=4, adjust_lr_fn="match_rms_adamw")
        optimisers.append(muon)
    if others:
        optimisers.append(torch.optim.Adam(others, rate / 2, betas=(0.9, 0.98), fused=True))
    return optimisers


def _trapezium(update: int, updates: int) -> float:
    return min(1, (update + 1) / _WARM_UP_UPDATES, (1 - update / updates) / _DECAY_SHARE)


MUON = Recipe(500, 0.008, 5.0, _muon_and_adam, _trapezium)
PAPER = Recipe(125, 0.0015, None, _adam, lambda update, updates: 1.0)

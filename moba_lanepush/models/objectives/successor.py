"""The `successor` objective."""

from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from moba_lanepush.data.successors import BRANCHES, SUCCESSOR_NAMES, TICKS, successor_features
from moba_lanepush.data.transitions import Transitions
from moba_lanepush.models.objectives.base import Objective

if TYPE_CHECKING:
    from moba_lanepush.models.conv_a2e import ConvA2E

_GAINS = {"can": 4.0, "hits": 2.0, "own": 2.0}


def _flip(frames: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Mirror about half of the frames along an axis; return all, and which those are: (N, 1)."""
    chosen = (torch.rand(len(frames), 1) < 0.5).to(frames.device)
    return torch.where(chosen[..., None, None], frames.flip(axis), frames), chosen


def _swap_teams(frames: Tensor) -> Tensor:
    """Swap the teams' numbers in about half of the frames."""
    chosen = (torch.rand(len(frames), 1, 1, 1) < 0.5).to(frames.device)
    others, alliance = frames.tensor_split([-1], -1)
    return torch.cat([others, torch.where(chosen & (alliance > 0), 1.5 - alliance, alliance)], -1)


def mirrored_features(features: Tensor, way: str, opposite: str) -> Tensor:
    """Return the successor features of frames that are mirrored along a way, such as `down`."""
    one, other = (SUCCESSOR_NAMES.index(f"blocked_{each}") for each in (way, opposite))
    order = [{one: other, other: one}.get(index, index) for index in range(len(SUCCESSOR_NAMES))]
    signs = [name.endswith(way) and index != one for index, name in enumerate(SUCCESSOR_NAMES)]
    return features[:, order] * (1 - 2 * features.new_tensor(signs))


class Successor(Objective):
    """`successor`: rebuild the frame, and lead with what it predicts of `successor_features`."""

    # The rules are all but the same in a mirror and for either team, so one example gives eight.
    ticks, branches, passes, feature_names = TICKS, BRANCHES, 8, SUCCESSOR_NAMES
    amount_weight, tie_weight, patience = 0.3, 4.0, 3.0

    def scales(self, size: int) -> Tensor:
        """What is rare at first must be loud, or PPO unlearns it on the way there."""
        gains = [_GAINS.get(name.partition("_")[0], 1.0) for name in self.feature_names]
        return super().scales(size) * torch.tensor(gains + [1.0] * (size - len(gains)))

    def decoding_loss(self, outputs: Tensor, frames: Tensor) -> Tensor:
        """The free dimensions cannot hold a crowded frame, and trying would loosen the tie."""
        return self.patience * (self.frame_losses(outputs, frames) / self.patience).log1p().mean()

    def examples(self, transitions: Transitions) -> tuple[NDArray[Any], ...]:
        return transitions.frames, successor_features(transitions)

    def loss(self, model: "ConvA2E", frames: Tensor, *others: Tensor) -> Tensor:
        (targets,) = others
        for axis, ways in ((1, ("down", "up")), (2, ("right", "left"))):
            frames, chosen = _flip(frames, axis)
            targets = torch.where(chosen, mirrored_features(targets, *ways), targets)
        return self.tied_loss(model, _swap_teams(frames), targets, self.tie_weight)

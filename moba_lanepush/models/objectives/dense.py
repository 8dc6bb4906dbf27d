"""The objectives of the paper's architecture."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from moba_lanepush.data.facts import FACT_NAMES, frame_facts
from moba_lanepush.data.feeds import ALL_SCENARIOS
from moba_lanepush.engine.vocabulary import CHANNEL_SCALES, Channel
from moba_lanepush.models.objectives.base import QUIET, Objective, valid_frames
from moba_lanepush.models.recipes import MUON, PAPER

if TYPE_CHECKING:
    from moba_lanepush.models.conv_a2e import ConvA2E


class SquaredError(Objective):
    """`mse`, the paper's objective: the five channels themselves, with no supervision."""

    is_sparse, recipe, outputs, scenarios = False, PAPER, len(Channel), ALL_SCENARIOS

    def scales(self, size: int) -> Tensor:
        return torch.ones(size)

    def decoding_loss(self, outputs: Tensor, frames: Tensor) -> Tensor:
        return functional.mse_loss(outputs, frames)

    def mean(self, outputs: Tensor) -> Tensor:
        return outputs.clamp(0, 1)

    def snapped(self, outputs: Tensor) -> Tensor:
        def closeness(channel: Channel) -> Tensor:
            scale = CHANNEL_SCALES[channel]
            values = torch.arange(scale + 1, device=outputs.device)
            return -(outputs[..., channel.value, None] * scale - values).abs()

        _, health, level, key, _ = outputs.unbind(-1)
        kinds, teams = closeness(Channel.OBJECT), closeness(Channel.ALLIANCE)
        return valid_frames(kinds, teams, key > 0.5, health, level)


class Control(Objective):
    """`control`: rebuild the frame, and lead with named facts about attacking on `lane`."""

    is_sparse, recipe, scenarios, amount_weight = False, MUON, ALL_SCENARIOS, 10.0
    feature_names, tie_weight, knows_blank_frames = FACT_NAMES, 6.0, False

    def scales(self, size: int) -> Tensor:
        return super().scales(size) * (1 if self.feature_names else QUIET)

    def amount_errors(self, health: Tensor, level: Tensor, true_health: Tensor) -> Tensor:
        return health.square() + level.square()

    def loss(self, model: "ConvA2E", frames: Tensor, *others: Tensor) -> Tensor:
        if self.feature_names != FACT_NAMES:
            raise ValueError(
                "this encoder leads with other facts than `control` computes; "
                "train it with objective.decoding_loss, or a loss of your own"
            )
        facts = torch.from_numpy(frame_facts(frames.cpu().numpy())).to(frames.device)
        return self.tied_loss(model, frames, facts, self.tie_weight)


class Faithful(Objective):
    """`faithful`: every dimension serves to rebuild the frame, with its health and levels."""

    is_sparse, recipe, scenarios, amount_weight = False, MUON, ALL_SCENARIOS, 6.0

    def loss(self, model: "ConvA2E", frames: Tensor, *others: Tensor) -> Tensor:
        frames = torch.cat([torch.zeros_like(frames[:1]), frames[1:]])  # a respawning avatar's
        return self.tied_loss(model, frames, frames.new_zeros(len(frames), 0), 0)

"""The two objectives: what the decoder's outputs mean, and how wrong they are.

Frames here are (N, 7, 9, 5), the layout in which a cell's values lie together.
"""

from typing import Protocol

import torch
from torch import Tensor
from torch.nn import functional

from moba_lanepush.data.facts import FACT_NAMES, frame_facts
from moba_lanepush.engine.vocabulary import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    CHANNEL_SCALES,
    KIND_COUNT,
    MAX_HEALTH,
    MAX_LEVEL,
    TEAM_COUNT,
    VIEW_COLUMNS,
    VIEW_ROWS,
    Channel,
    Kind,
)


class Objective(Protocol):
    """How a Conv_A²E is read and trained."""

    outputs: int
    feature_names: tuple[str, ...]

    def scales(self, size: int) -> Tensor:
        """Return the usual magnitude of each dimension of the embedding."""

    def decoding_loss(self, outputs: Tensor, frames: Tensor) -> Tensor:
        """Return the part of the loss that judges the decoder's outputs."""

    def loss(self, outputs: Tensor, embeddings: Tensor, frames: Tensor) -> Tensor:
        """Return the mean loss of a batch."""

    def mean(self, outputs: Tensor) -> Tensor:
        """Return the expected frames."""

    def snapped(self, outputs: Tensor) -> Tensor:
        """Return the most likely valid frames."""


def _valid_frames(
    kind_scores: Tensor, team_scores: Tensor, has_key: Tensor, health: Tensor, level: Tensor
) -> Tensor:
    """Choose each cell's best kind and team among those that a game could show there."""
    codes = torch.arange(KIND_COUNT, device=health.device)
    cells = torch.arange(VIEW_ROWS * VIEW_COLUMNS, device=health.device)
    is_centre = (
        cells.reshape(VIEW_ROWS, VIEW_COLUMNS, 1) == CENTRE_ROW * VIEW_COLUMNS + CENTRE_COLUMN
    )
    is_barred = is_centre & ((codes < Kind.ATTACKER.value) | (codes > Kind.FIGHTER.value))
    kind = kind_scores.masked_fill(is_barred, -torch.inf).argmax(-1)
    is_unit, is_creep = kind >= Kind.CREEP.value, kind == Kind.CREEP.value
    is_walker = is_unit & (kind <= Kind.FIGHTER.value)
    is_mortal = is_unit | (kind == Kind.BREAKABLE_WALL.value)
    team = torch.where(is_creep, team_scores.argmax(-1), team_scores[..., 1:].argmax(-1) + 1)
    values = [
        kind.float(),
        (health * MAX_HEALTH).round().clamp(1, MAX_HEALTH) * is_mortal,
        (level * MAX_LEVEL).round().clamp(1, MAX_LEVEL) * is_walker,
        (has_key & is_walker).float(),
        team.float() * is_unit,
    ]
    return torch.stack(
        [value / scale for value, scale in zip(values, CHANNEL_SCALES, strict=True)], -1
    )


class SquaredError:
    """`mse`, the paper's objective: the five channels themselves, with no supervision."""

    outputs = len(Channel)
    feature_names: tuple[str, ...] = ()

    def scales(self, size: int) -> Tensor:
        return torch.ones(size)

    def decoding_loss(self, outputs: Tensor, frames: Tensor) -> Tensor:
        return functional.mse_loss(outputs, frames)

    def loss(self, outputs: Tensor, embeddings: Tensor, frames: Tensor) -> Tensor:
        return self.decoding_loss(outputs, frames)

    def mean(self, outputs: Tensor) -> Tensor:
        return outputs.clamp(0, 1)

    def snapped(self, outputs: Tensor) -> Tensor:
        def closeness(channel: Channel) -> Tensor:
            scale = CHANNEL_SCALES[channel]
            values = torch.arange(scale + 1, device=outputs.device)
            return -(outputs[..., channel.value, None] * scale - values).abs()

        _, health, level, key, _ = outputs.unbind(-1)
        kinds, teams = closeness(Channel.OBJECT), closeness(Channel.ALLIANCE)
        return _valid_frames(kinds, teams, key > 0.5, health, level)


class Control:
    """`control`: classify each cell, regress health and level, and lead with named facts."""

    _PARTS = (KIND_COUNT, TEAM_COUNT, 1, 1, 1)  # kind, team, key, health, level
    _AMOUNT_WEIGHT, _FACT_WEIGHT, _SCALE_WEIGHT = 10.0, 6.0, 0.1
    # PPO learns faster when the facts stand out from the other dimensions. The loss pulls those to
    # a root mean square that is a share of their scale, on which saved weights depend.
    _QUIET, _LOUDNESS = 0.25, 0.5

    outputs = sum(_PARTS)

    def __init__(self, feature_names: tuple[str, ...] = FACT_NAMES) -> None:
        """A saved encoder gives the facts that it was trained with."""
        self.feature_names = feature_names

    def scales(self, size: int) -> Tensor:
        if size <= len(self.feature_names):
            raise ValueError(
                f"the embedding has {size} values, but must be larger than the objective's "
                f"{len(self.feature_names)} named facts"
            )
        return torch.where(torch.arange(size) < len(self.feature_names), 1.0, self._QUIET)

    def _parts(self, outputs: Tensor) -> tuple[Tensor, ...]:
        return torch.split(outputs, list(self._PARTS), -1)

    def _cell_loss(self, outputs: Tensor, cells: Tensor) -> Tensor:
        kind = (cells[:, Channel.OBJECT] * CHANNEL_SCALES[Channel.OBJECT]).round().long()
        # With the classes first, the softmax runs along the cells and is several times faster.
        kind_scores = outputs[:, :KIND_COUNT].T.contiguous()
        loss = functional.cross_entropy(kind_scores[None], kind[None], reduction="sum")
        mortals = torch.nonzero(cells[:, Channel.HEALTH])[:, 0]
        _, teams, key, health, level = self._parts(outputs[mortals])
        _, true_health, true_level, true_key, alliance = torch.split(cells[mortals], 1, -1)
        team = (alliance[:, 0] * CHANNEL_SCALES[Channel.ALLIANCE]).long()
        amounts = (health - true_health).square() + (level - true_level).square()
        return (
            loss
            + functional.cross_entropy(teams, team, reduction="sum")
            + functional.binary_cross_entropy_with_logits(key, true_key, reduction="sum")
            + self._AMOUNT_WEIGHT * amounts.sum()
        )

    def decoding_loss(self, outputs: Tensor, frames: Tensor) -> Tensor:
        return self._cell_loss(outputs.flatten(0, 2), frames.flatten(0, 2)) / len(frames)

    def loss(self, outputs: Tensor, embeddings: Tensor, frames: Tensor) -> Tensor:
        if self.feature_names != FACT_NAMES:
            raise ValueError(
                "this encoder leads with other facts than `control` computes; "
                "train it with objective.decoding_loss, or a loss of your own"
            )
        facts = torch.from_numpy(frame_facts(frames.cpu().numpy())).to(frames.device)
        named, free = embeddings.tensor_split([len(FACT_NAMES)], 1)
        loudness = (free / self._QUIET).square().mean(0).add(1e-8).sqrt()
        return (
            self.decoding_loss(outputs, frames)
            + self._FACT_WEIGHT * (named - facts).square().sum(1).mean()
            + self._SCALE_WEIGHT * (loudness - self._LOUDNESS).square().sum()
        )

    def mean(self, outputs: Tensor) -> Tensor:
        kinds, teams, key, health, level = self._parts(outputs)
        kinds, teams = kinds.softmax(-1), teams.softmax(-1)
        walker = kinds[..., Kind.CREEP.value : Kind.TOWER.value].sum(-1, keepdim=True)
        unit = kinds[..., Kind.CREEP.value :].sum(-1, keepdim=True)
        channels = [
            (kinds * torch.linspace(0, 1, KIND_COUNT, device=key.device)).sum(-1, keepdim=True),
            (unit + kinds[..., Kind.BREAKABLE_WALL.value, None]) * health,
            walker * level,
            walker * key.sigmoid(),
            unit * (teams[..., 1:2] / 2 + teams[..., 2:]),
        ]
        return torch.cat(channels, -1).clamp(0, 1)

    def snapped(self, outputs: Tensor) -> Tensor:
        kinds, teams, key, health, level = self._parts(outputs)
        return _valid_frames(kinds, teams, key[..., 0] > 0, health[..., 0], level[..., 0])


OBJECTIVES: dict[str, Objective] = {"control": Control(), "mse": SquaredError()}

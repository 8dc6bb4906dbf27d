"""What every objective is: its data, its loss, and what the decoder's outputs mean.

Frames here are (N, 7, 9, 5), the layout in which a cell's values lie together.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from moba_lanepush.data.assorted import VARIED
from moba_lanepush.data.transitions import Transitions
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
from moba_lanepush.models.recipes import MUON
from moba_lanepush.tasks.mixes import ScenarioLike

if TYPE_CHECKING:
    from moba_lanepush.models.conv_a2e import ConvA2E

_PARTS = (KIND_COUNT, TEAM_COUNT, 1, 1, 1)  # kind, team, key, health, level
# PPO learns faster when the named dimensions stand out from the others. `tied_loss` pulls those to
# a root mean square that is a share of their scale, on which saved weights depend.
QUIET, _LOUDNESS, _LOUDNESS_WEIGHT = 0.25, 0.5, 0.1


def valid_frames(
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


def _parts(outputs: Tensor) -> tuple[Tensor, ...]:
    return torch.split(outputs, list(_PARTS), -1)


class Objective(nn.Module):
    """Rebuilds the frame, and nothing else. Subclass it to add to its `loss`.

    Modules that an objective holds are its heads: they are trained, and saved, with the model.

    Attributes:
        ticks: How many later frames it reads. With 0 it can learn from a dataset too.
        branches: The first action of each branch from a state, such as `range(8)`; by default
            there is one, which begins with the player's own.
        passes: How often it learns from each example.
        scenarios: What the generator plays, unless it is told.
        feature_names: What the first dimensions are tied to. The others are then kept quiet.
        is_sparse: Whether it trains the sparse encoder, or the paper's.
    """

    ticks, passes = 0, 1
    branches: Sequence[int] | None = None
    scenarios: Sequence[ScenarioLike] = VARIED
    feature_names: tuple[str, ...] = ()
    is_sparse, outputs = True, sum(_PARTS)
    recipe = MUON._replace(batch_size=250, learning_rate=0.006)
    amount_weight, knows_blank_frames = 4.0, True

    def examples(self, transitions: Transitions) -> tuple[NDArray[Any], ...]:
        """Return the arrays that `loss` is given rows of; by default, all that it asked for."""
        return transitions if self.ticks else transitions[:1]

    def loss(self, model: "ConvA2E", frames: Tensor, *others: Tensor) -> Tensor:
        """Return the mean loss of a batch of examples."""
        return self.decoding_loss(model.decoder(model.embed(frames)), frames)

    def scales(self, size: int) -> Tensor:
        """Return the usual magnitude of each dimension of the embedding."""
        if size <= len(self.feature_names):
            raise ValueError(
                f"the embedding has {size} values, but must be larger than the objective's "
                f"{len(self.feature_names)} named ones"
            )
        others = QUIET if self.feature_names else 1.0
        return torch.where(torch.arange(size) < len(self.feature_names), 1.0, others)

    def tied_loss(self, model: "ConvA2E", frames: Tensor, targets: Tensor, weight: float) -> Tensor:
        """Rebuild the frames, tie the named dimensions to scaled targets, keep the others quiet."""
        embeddings = model.embed(frames)
        count, scales = len(self.feature_names), model.encoder.scales
        named, free = (embeddings / scales).tensor_split([count], 1)
        loudness = free.square().mean(0).add(1e-8).sqrt()
        return (
            self.decoding_loss(model.decoder(embeddings), frames)
            + weight * (scales[:count] * (named - targets).square()).sum(1).mean()
            + _LOUDNESS_WEIGHT * (loudness - _LOUDNESS).square().sum()
        )

    def amount_errors(self, health: Tensor, level: Tensor, true_health: Tensor) -> Tensor:
        """Weigh the errors in health and level. Unless health's is relative, creeps lose theirs."""
        return health.abs() * (true_health + 0.01).rsqrt() + level.abs()

    def frame_losses(self, outputs: Tensor, frames: Tensor) -> Tensor:
        """Classify each cell's kind, alliance and key, and regress its health and level: (N,)."""
        outputs, cells = outputs.flatten(0, 2), frames.flatten(0, 2)
        kind = (cells[:, Channel.OBJECT] * CHANNEL_SCALES[Channel.OBJECT]).round().long()
        # With the classes first, the softmax runs along the cells and is several times faster.
        kind_scores = outputs[:, :KIND_COUNT].T.contiguous()
        losses = functional.cross_entropy(kind_scores[None], kind[None], reduction="none")[0]
        mortals = torch.nonzero(cells[:, Channel.HEALTH])[:, 0]
        _, teams, key, health, level = _parts(outputs[mortals])
        _, true_health, true_level, true_key, alliance = torch.split(cells[mortals], 1, -1)
        team = (alliance[:, 0] * CHANNEL_SCALES[Channel.ALLIANCE]).long()
        amounts = self.amount_errors(health - true_health, level - true_level, true_health)
        keys = functional.binary_cross_entropy_with_logits(key, true_key, reduction="none")
        others = functional.cross_entropy(teams, team, reduction="none")
        others = others + (keys + self.amount_weight * amounts)[:, 0]
        return losses.index_add(0, mortals, others).reshape(len(frames), -1).sum(1)

    def decoding_loss(self, outputs: Tensor, frames: Tensor) -> Tensor:
        """Return the part of the loss that judges the decoder's outputs."""
        return self.frame_losses(outputs, frames).mean()

    def mean(self, outputs: Tensor) -> Tensor:
        """Return the expected frames."""
        kinds, teams, key, health, level = _parts(outputs)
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
        """Return the most likely valid frames. That of an avatar that waits to respawn is blank."""
        kinds, teams, key, health, level = _parts(outputs)
        frames = valid_frames(kinds, teams, key[..., 0] > 0, health[..., 0], level[..., 0])
        if not self.knows_blank_frames:
            return frames
        is_alive = kinds[:, CENTRE_ROW, CENTRE_COLUMN].argmax(-1) != Kind.VOID.value
        return frames * is_alive[:, None, None, None]


type ObjectiveFactory = Callable[[], Objective]


def build_objective(factory: ObjectiveFactory) -> Objective:
    """Return a user's objective. It is built here, so that a run's seed decides its heads."""
    if isinstance(factory, Objective) or not isinstance(objective := factory(), Objective):
        raise TypeError("pass your subclass of Objective itself, or a function that builds one")
    return objective

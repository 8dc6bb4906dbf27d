"""The objectives. Each owns its data, its loss and any heads that the loss needs."""

from moba_lanepush.models.objectives.base import Objective, ObjectiveFactory, build_objective
from moba_lanepush.models.objectives.dense import Control, Faithful, SquaredError
from moba_lanepush.models.objectives.successor import Successor

__all__ = [
    "OBJECTIVES",
    "Control",
    "Faithful",
    "Objective",
    "ObjectiveFactory",
    "SquaredError",
    "Successor",
    "build_objective",
]

OBJECTIVES: dict[str, type[Objective]] = {
    "successor": Successor,
    "faithful": Faithful,
    "control": Control,
    "mse": SquaredError,
}

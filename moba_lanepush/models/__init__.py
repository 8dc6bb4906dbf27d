"""The Conv_A²E in torch: its variants, training, transfer and export."""

from moba_lanepush.models.conv_a2e import Architecture, ConvA2E
from moba_lanepush.models.export import load_model, save_encoder
from moba_lanepush.models.objectives import Objective
from moba_lanepush.models.training import train_encoder
from moba_lanepush.models.transfer import transfer_encoder

__all__ = [
    "Architecture",
    "ConvA2E",
    "Objective",
    "load_model",
    "save_encoder",
    "train_encoder",
    "transfer_encoder",
]

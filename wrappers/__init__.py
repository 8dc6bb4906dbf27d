"""Observation wrappers. Importing and stepping them needs no torch."""

from moba_lanepush.wrappers.embedding import FrameEmbedding, VectorFrameEmbedding
from moba_lanepush.wrappers.pixels import PixelView, VectorPixelView

__all__ = ["FrameEmbedding", "PixelView", "VectorFrameEmbedding", "VectorPixelView"]

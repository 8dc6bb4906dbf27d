"""Wrappers that replace frames with pictures of them."""

import math
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from moba_lanepush.engine.vocabulary import PIXEL_CELL_SIZE, Floats
from moba_lanepush.wrappers.conversion import VectorConversion, require_shape

if TYPE_CHECKING:
    from moba_lanepush.render.atlas import TileAtlas

MAX_BYTES = 4 << 30


def _atlas_and_space(cell_size: int, count: int = 1) -> tuple["TileAtlas", gym.Space[Any]]:
    from moba_lanepush.render.atlas import TileAtlas

    atlas = TileAtlas(cell_size)
    if (size := count * math.prod(atlas.shape)) > MAX_BYTES:
        raise ValueError(
            f"a step's pictures would take {size:,} bytes, and the limit is {MAX_BYTES:,}; "
            "choose fewer envs or a smaller cell_size"
        )
    return atlas, gym.spaces.Box(0, 255, atlas.shape, np.uint8)


class PixelView(
    gym.ObservationWrapper[NDArray[np.uint8], Any, Floats], gym.utils.RecordConstructorArgs
):
    """Observe each frame as `render_frame` draws it, at `cell_size` pixels a cell."""

    def __init__(self, env: gym.Env[Floats, Any], cell_size: int = PIXEL_CELL_SIZE) -> None:
        require_shape(self, env.observation_space)
        gym.utils.RecordConstructorArgs.__init__(self, cell_size=cell_size)
        super().__init__(env)
        self.cell_size = cell_size
        self._atlas, self.observation_space = _atlas_and_space(cell_size)

    def observation(self, observation: Floats) -> NDArray[np.uint8]:
        """Draw a frame."""
        return self._atlas.draw(observation)


class VectorPixelView(VectorConversion):
    """`PixelView` for vector envs."""

    def __init__(self, env: VectorEnv[Any, Any, Any], cell_size: int = PIXEL_CELL_SIZE) -> None:
        atlas, space = _atlas_and_space(cell_size, env.num_envs)
        super().__init__(env, atlas.draw, space)
        require_shape(self, env.single_observation_space)
        self.cell_size = cell_size

"""A wrapper that replaces frames with pictures of them."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from moba_lanepush.game.vocabulary import FRAME_SHAPE, Floats
from moba_lanepush.wrappers.embedding import require_frames


class PixelView(
    gym.ObservationWrapper[NDArray[np.uint8], Any, Floats], gym.utils.RecordConstructorArgs
):
    """Observe each frame as `render_frame` draws it, at `cell_size` pixels a cell."""

    def __init__(self, env: gym.Env[Floats, Any], cell_size: int = 16) -> None:
        require_frames(self, env.observation_space)
        gym.utils.RecordConstructorArgs.__init__(self, cell_size=cell_size)
        super().__init__(env)
        self.cell_size = cell_size
        shape = self.observation(np.zeros(FRAME_SHAPE, np.float32)).shape
        self.observation_space = gym.spaces.Box(0, 255, shape, np.uint8)

    def observation(self, observation: Floats) -> NDArray[np.uint8]:
        """Draw a frame."""
        from moba_lanepush.render.pictures import render_frame

        return render_frame(observation, self.cell_size)

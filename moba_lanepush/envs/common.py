"""What the single, vector and multi-agent adapters share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from moba_lanepush.game.batch import GameBatch
from moba_lanepush.game.checks import require_known, whole_number
from moba_lanepush.game.vocabulary import FRAME_SHAPE, RENDER_FPS

if TYPE_CHECKING:
    from moba_lanepush.render.window import Window

RENDER_MODES = ("human", "rgb_array", "ansi")


def metadata() -> dict[str, Any]:
    """Return a new dict of the metadata that Gymnasium and PettingZoo read."""
    return {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}


def frame_space() -> spaces.Space[Any]:
    """Return a new space of frames; spaces hold a generator, so envs cannot share one."""
    return spaces.Box(0, 1, FRAME_SHAPE, np.float32)


def batch_box(single: Any, count: int) -> spaces.Box:
    """Return `batch_space` of a Box, whose slots share their bounds: copies outweigh a frame."""
    batched = spaces.Box(single.low, single.high, dtype=single.dtype)
    spaces.Space.__init__(batched, (count, *single.shape), single.dtype)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, name, np.broadcast_to(getattr(single, name), batched.shape))
    return batched


def tick_limit(name: str, limit: int | None) -> float:
    """Return the tick at which to truncate; `None` and -1 mean never."""
    return np.inf if limit is None or limit == -1 else whole_number(name, limit, 1)


class Viewer:
    """Shows a batch's games in one render mode. Copies start without a window."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None:
            require_known("render_mode", mode, RENDER_MODES)
        self.mode = mode
        self.window: Window | None = None

    def __reduce__(self) -> tuple[type["Viewer"], tuple[str | None]]:
        return Viewer, (self.mode,)

    def render(self, batch: GameBatch, index: int, fps: int) -> Any:
        """Return a game as text or as a picture, or show it in the window."""
        if self.mode is None:
            return None
        if self.mode == "ansi":
            return batch.drawing(index)
        from moba_lanepush.render.pictures import render_game
        from moba_lanepush.render.window import Window

        if self.mode == "rgb_array":
            return render_game(batch, index)
        self.window = self.window or Window()
        if self.window.is_open:
            self.window.show(render_game(batch, index), fps)
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self.window is not None:
            self.window.close()
            self.window = None

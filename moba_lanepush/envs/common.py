"""What the single, vector and multi-agent adapters share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from moba_lanepush.checks import require_known
from moba_lanepush.engine.vocabulary import FRAME_SHAPE, RENDER_FPS
from moba_lanepush.envs.arena import Arena
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.rules import Rules
from moba_lanepush.tasks.task import Task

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


def first_seed(env: Any) -> int:
    """Return the seed of a Gymnasium env's first game, where the caller gives none."""
    # It is -1 once a user has set `np_random` itself.
    return int(env.np_random_seed if env.np_random_seed >= 0 else env.np_random.integers(2**63))


class Viewer:
    """Shows an arena's games in one render mode. Copies start without a window."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None:
            require_known("render_mode", mode, RENDER_MODES)
        self.mode = mode
        self.window: Window | None = None

    def __reduce__(self) -> tuple[type["Viewer"], tuple[str | None]]:
        return Viewer, (self.mode,)

    def render(self, arena: Arena, index: int, fps: int) -> Any:
        """Return a game as text or as a picture, or show it in the window."""
        batch = arena.require_started()
        if self.mode is None:
            return None
        if self.mode == "ansi":
            return arena.drawing(index)
        from moba_lanepush.render.pictures import render_game
        from moba_lanepush.render.window import Window

        if self.mode == "rgb_array":
            return render_game(batch, index, arena.task.rules)
        self.window = self.window or Window()
        if self.window.is_open:
            self.window.show(render_game(batch, index, arena.task.rules), fps)
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self.window is not None:
            self.window.close()
            self.window = None


class ArenaAdapter:
    """What every env offers beside its library's interface."""

    metadata: dict[str, Any]

    def _adapt(self, arena: Arena, render_mode: str | None) -> None:
        self.arena, self._viewer, self.render_mode = arena, Viewer(render_mode), render_mode

    @property
    def task(self) -> Task:
        """What the next game is drawn from."""
        return self.arena.task

    @property
    def rules(self) -> Rules:
        """The game's numbers."""
        return self.arena.task.rules

    def set_scenario(self, scenario: ScenarioLike) -> None:
        """Use this scenario, or weighted mix, from each game's next reset on."""
        self.arena.change(scenario)

    def set_opponent(self, opponent: Any) -> None:
        """Use this policy, or weighted pool, from each game's next reset on.

        `None` brings back the scenario's bots.
        """
        self.arena.change(opponent=() if opponent is None else opponent)

    def set_teammate(self, teammate: Any) -> None:
        """As `set_opponent`, for the other avatars of the agent's side."""
        self.arena.change(team=self.task.team, teammate=() if teammate is None else teammate)

    def _render(self, index: int = 0) -> Any:
        return self._viewer.render(self.arena, index, self.metadata["render_fps"])

"""What the single, vector and multi-agent adapters share."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from numpy.lib.stride_tricks import as_strided

from moba_lanepush.checks import require_known
from moba_lanepush.engine.batch import Records
from moba_lanepush.engine.units import unit_records
from moba_lanepush.engine.vocabulary import FRAME_SHAPE, RENDER_FPS, THEME_NAMES, TICK_LIMIT
from moba_lanepush.envs.arena import Arena
from moba_lanepush.ids import LIMITED_IDS
from moba_lanepush.tasks.mixes import ScenarioLike, as_mix
from moba_lanepush.tasks.rules import Rules
from moba_lanepush.tasks.task import NO_LIMIT, Task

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
        bound = getattr(single, name).copy()  # writable, or torch warns as it reads them
        setattr(batched, name, as_strided(bound, batched.shape, (0, *bound.strides)))
    return batched


def first_seed(env: Any) -> int:
    """Return the seed of a Gymnasium env's first game, where the caller gives none."""
    # It is -1 once a user has set `np_random` itself.
    return int(env.np_random_seed if env.np_random_seed >= 0 else env.np_random.integers(2**63))


class Viewer:
    """Shows an arena's games in one render mode. Copies start without a window."""

    def __init__(self, mode: str | None, theme: str) -> None:
        require_known("theme", theme, THEME_NAMES)
        if mode is not None:
            require_known("render_mode", mode, RENDER_MODES)
        self.mode, self._theme = mode, theme
        self.window: Window | None = None

    def __reduce__(self) -> tuple[type["Viewer"], tuple[str | None, str]]:
        return Viewer, (self.mode, self._theme)

    def render(self, arena: Arena, index: int, fps: int) -> Any:
        """Return a game as text or as a picture, or show it in the window."""
        batch = arena.require_started()
        if self.mode is None:
            return None
        if self.mode == "ansi":
            return arena.drawing(index)
        from moba_lanepush.render.game import render_game
        from moba_lanepush.render.theme import theme_named
        from moba_lanepush.render.window import Window

        if self.window is not None and not self.window.is_open:
            return None
        picture = render_game(batch, index, arena.task.rules, theme_named(self._theme))
        if self.mode == "rgb_array":
            return picture
        self.window = self.window or Window()
        self.window.show(picture, fps)
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        if self.window is not None:
            self.window.close()
            self.window = None


class ArenaAdapter:
    """What every env offers beside its library's interface."""

    metadata: dict[str, Any]
    _viewer = Viewer(None, "dark")  # Gymnasium 1.2 closes even an env whose arguments were refused

    def _adapt(self, arena: Arena, render_mode: str | None, theme: str) -> None:
        self.arena, self.render_mode = arena, render_mode
        self._viewer = Viewer(render_mode, theme)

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
        self._require_uncut({"scenario": scenario})
        self.arena.change(scenario)

    def set_opponent(self, opponent: Any) -> None:
        """Use this policy, or weighted pool, from each game's next reset on.

        `None` brings back the scenario's bots.
        """
        self.arena.change(opponent=() if opponent is None else opponent)

    def set_teammate(self, teammate: Any) -> None:
        """As `set_opponent`, for the other avatars of the agent's side."""
        self.arena.change(team=self.task.team, teammate=() if teammate is None else teammate)

    def units(self) -> Records:
        """Return a record of each unit that lives, will respawn, or died in the last tick."""
        return unit_records(self.arena.require_started())

    def events(self) -> Records:
        """Return a record of each `Event` of the last tick; `who` and `whom` are units' ids."""
        return self.arena.require_started().events()

    def _require_uncut(self, changes: Mapping[str, Any] | None) -> None:
        """Refuse a scenario that outlasts the time limit which Gymnasium adds to this env's id."""
        if not changes and self.arena.started:
            return
        spec, said = getattr(self, "spec", None), self.task.max_episode_steps
        if spec is None or spec.id not in LIMITED_IDS or said not in (NO_LIMIT, TICK_LIMIT):
            return
        if said == NO_LIMIT and isinstance(self, VectorEnv):  # it has no wrapper, and was told
            return
        for scenario, _ in as_mix((changes or {}).get("scenario") or self.task.scenario):
            if (scenario.tick_limit or 0) > TICK_LIMIT:
                raise ValueError(
                    f"{spec.id} cuts games at {TICK_LIMIT} ticks, and the scenario lasts "
                    f"{scenario.tick_limit}; use the id {spec.id.replace('-v0', '-Custom-v0')}"
                )

    def _render(self, index: int = 0) -> Any:
        return self._viewer.render(self.arena, index, self.metadata["render_fps"])

"""`LanePush-v0`: one game, one agent."""

from typing import Any, Unpack

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from moba_lanepush.engine.vocabulary import ACTION_COUNT, Action, Flags, Floats, Integers, Outcome
from moba_lanepush.envs.arena import Arena, GameState, checked_seed
from moba_lanepush.envs.common import ArenaAdapter, first_seed, frame_space, metadata
from moba_lanepush.policies.interface import checked_action
from moba_lanepush.tasks.mixes import ScenarioLike
from moba_lanepush.tasks.task import NO_LIMIT, USUAL, Task, TaskSettings

_UNDECIDED = Outcome.UNDECIDED.value
_BATCH_OF = [np.full(1, action, np.int64) for action in range(ACTION_COUNT)]


class LanePushEnv(ArenaAdapter, gym.Env[Floats, Any]):
    """One avatar; bots or other policies play the rest."""

    metadata = metadata()
    _usual_task = Task(max_episode_steps=NO_LIMIT)  # `gym.make` adds the limit, and may raise it

    def __init__(
        self,
        scenario: ScenarioLike | None = None,
        side: str | None = None,
        *,
        render_mode: str | None = None,
        theme: str = "dark",
        **settings: Unpack[TaskSettings],
    ) -> None:
        task = self._usual_task.changed(scenario, side, **settings)
        if task.team:
            raise ValueError(
                "gym.make plays one avatar, of the attackers or the defenders; for more, use "
                "multi_agent_vec or parallel_env"
            )
        self._adapt(Arena(task), render_mode, theme)
        self.observation_space = frame_space()
        self.action_space = gym.spaces.Discrete(ACTION_COUNT)
        self._wins, self._in_play = self.arena.wins()[0], False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start a game. A seed decides it and the unseeded ones that follow."""
        first = first_seed(self) if seed is None and not self.arena.started else seed
        self._require_uncut(options)
        frames, outcomes = self.arena.reset([first], None, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._report(frames, outcomes)

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Play one tick."""
        if not self._in_play:
            raise ResetNeeded("no game is in play: call reset() or set_state() before step()")
        frames, rewards, outcomes, truncated = self.arena.step(_BATCH_OF[checked_action(action)])
        frame, info = self._report(frames, outcomes)
        return frame, rewards.item(), not self._in_play, truncated.item(), info

    def _report(self, frames: Floats, outcomes: Integers) -> tuple[Floats, dict[str, Any]]:
        outcome = outcomes.item()
        self._in_play = outcome == _UNDECIDED
        if self.render_mode == "human":
            self.render()
        return frames[0], {"is_success": outcome in self._wins, "outcome": outcome}

    def action_masks(self) -> Flags:
        """Return which of the eight actions can be done; waiting always can."""
        mask: Flags = self.arena.action_masks()[0]
        return mask

    def bot_action(self, bot: Any = "expert") -> int:
        """Return what a bot, or any policy without memory, would do now."""
        return int(self.arena.advice(bot).item())

    def get_keys_to_action(self) -> dict[str, int]:
        """Return the keys for `gymnasium.utils.play`."""
        return {key: action.value for action, key in zip(Action, " wsadfte", strict=True)}

    def get_state(self) -> GameState:
        """Return a copy of the game, its random future included."""
        return self.arena.get_state(0)

    def set_state(self, state: GameState, seed: int | None = None) -> Floats:
        """Continue from a state and return its frame. A seed redraws the future."""
        seeds = None if seed is None else [checked_seed(seed)]
        frames, outcomes = self.arena.set_states({0: state}, seeds)
        return self._report(frames, outcomes)[0]

    def render(self) -> Any:
        """Draw the game in the `render_mode` that the env was made with."""
        return self._render()

    def close(self) -> None:
        """Close this env's window; other envs keep theirs."""
        self._viewer.close()


class SituationEnv(LanePushEnv):
    """The same for the ids that leave the time limit to the scenario."""

    _usual_task = USUAL

"""`LanePush-v0`: one game, one agent."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from moba_lanepush.envs.common import Viewer, frame_space, metadata
from moba_lanepush.game.batch import (
    GameBatch,
    GameState,
    Step,
    checked_action,
    checked_seed,
    seat_of,
)
from moba_lanepush.game.layout import ScenarioLike
from moba_lanepush.game.rules import RulesLike
from moba_lanepush.game.vocabulary import (
    ACTION_COUNT,
    WINNING_OUTCOMES,
    Flags,
    Floats,
    Outcome,
    Side,
    member_named,
)

_UNDECIDED = Outcome.UNDECIDED.value
_BATCH_OF = [np.full((1, 1), action, np.int64) for action in range(ACTION_COUNT)]


class LanePushEnv(gym.Env[Floats, Any]):
    """One avatar of a lane push; bots play the rest. `gym.make` adds the time limit."""

    metadata = metadata()

    def __init__(
        self,
        scenario: ScenarioLike = "lane",
        side: str = "attackers",
        reward: str = "shaped",
        board: str | None = None,
        rules: RulesLike = None,
        render_mode: str | None = None,
    ) -> None:
        self._viewer = Viewer(render_mode)
        self.render_mode = render_mode
        self.side = member_named(Side, side)
        seats = [seat_of(self.side)]
        self.batch = GameBatch(1, seats, scenario, board=board, rules=rules, reward=reward)
        self.rules = self.batch.rules
        self.observation_space = frame_space()
        self.action_space = gym.spaces.Discrete(ACTION_COUNT)
        self._win = WINNING_OUTCOMES[self.side].value
        self._outcome: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start a game. A seed decides it and the unseeded ones that follow."""
        if seed is not None:
            self.batch.seed([seed])
            seed = int(seed)
        super().reset(seed=seed)
        self.batch.start()
        return self._report(self.batch.observe())

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Play one tick."""
        if self._outcome != _UNDECIDED:
            raise ResetNeeded("no game is in play: call reset() or set_state() before step()")
        step = self.batch.step(_BATCH_OF[checked_action(action)])
        frame, info = self._report(step)
        return frame, step.rewards.item(), bool(self._outcome), False, info

    def _report(self, step: Step) -> tuple[Floats, dict[str, Any]]:
        self._outcome = outcome = step.outcomes.item()
        if self.render_mode == "human":
            self.render()
        return step.frames[0, 0], {"is_success": outcome == self._win, "outcome": outcome}

    def _started_batch(self) -> GameBatch:
        if self._outcome is None:
            raise ResetNeeded("no game has started: call reset() first")
        return self.batch

    def action_masks(self) -> Flags:
        """Return which of the eight actions can be done; waiting always can."""
        mask: Flags = self._started_batch().action_masks()[0, 0]
        return mask

    def bot_action(self, bot: str = "expert") -> int:
        """Return what `idle`, `random`, `rush` or `expert` would do now."""
        return int(self._started_batch().bot_actions(bot).item())

    def get_state(self) -> GameState:
        """Return a copy of the game, its random future included."""
        return self._started_batch().get_state(0)

    def set_state(self, state: GameState, seed: int | None = None) -> Floats:
        """Continue from a state and return its frame. A seed redraws the future."""
        checked = None if seed is None else checked_seed(seed)
        self.batch.set_state(0, state)
        if checked is not None:
            self.batch.seed([checked])
        return self._report(self.batch.observe())[0]

    def set_scenario(self, scenario: ScenarioLike) -> None:
        """Use this scenario, or weighted mix, from the next reset on."""
        self.batch.set_scenario(scenario)

    def render(self) -> Any:
        """Draw the game in the `render_mode` that the env was made with."""
        return self._viewer.render(self._started_batch(), 0, self.metadata["render_fps"])

    def close(self) -> None:
        """Close this env's window; other envs keep theirs."""
        self._viewer.close()

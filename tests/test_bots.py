import gymnasium as gym
import numpy as np
import pytest
from helpers import cells, drawn

from moba_lanepush import Action, Channel
from moba_lanepush.agents import evaluate
from moba_lanepush.engine.rewards import MAX_PROGRESS
from moba_lanepush.engine.vocabulary import Bot
from moba_lanepush.policies.interface import Policy


def play(env, bot, ticks=60):
    for _ in range(ticks):
        *_, over, _, info = env.step(env.bot_action(bot))
        if over:
            break
    return info


@pytest.mark.parametrize("bot", ["rush", "expert"])
@pytest.mark.parametrize(
    "board",
    [
        ". W . . .\nF1 W . W T2/100\n. . . W .",
        "F1 Wb . T2/100\nW W W W",
        "F1 C/200 . T2/100\nW W W W",
    ],
    ids=["round walls", "through a breakable wall", "through a neutral creep"],
)
def test_bots_find_their_way(board, bot):
    assert play(drawn(board), bot)["is_success"]


def test_the_expert_takes_the_key_and_rush_never_does():
    for board in ("F1 C1* . . . . T2", "F1 K . . . . T2"):
        expert, rush = drawn(board), drawn(board)
        play(expert, "expert", 8), play(rush, "rush", 8)
        assert "F1*" in expert.render()
        assert "F1*" not in rush.render()


def test_a_scripted_teammate_leaves_the_key_to_the_agent():
    env = drawn("A1! . . . . . . . .\n. . F1 K . . . . T2\n. C1* . . . . . . .", bots="expert")
    play(env, "idle", 10)
    assert "F1*" not in env.render()


def test_the_expert_waits_for_its_creeps_and_falls_back_to_medicine():
    assert drawn("C1 . . F1* . . . T2").bot_action("expert") == Action.WAIT
    assert drawn("M . F1*/100 T2").bot_action("expert") == Action.LEFT
    assert drawn("M . F1* T2").bot_action("expert") == Action.ATTACK_STRUCTURE


def test_bots_do_not_react_to_units_outside_their_frame_or_in_bushes():
    def moves(enemy_row):
        return drawn(f"F1 . . . . . T2\n. . . . . . .\n. . . . . . .\n{enemy_row}").bot_action(
            "rush"
        )

    assert moves("D2 . . . . . .") == Action.DOWN
    assert moves("D2+Bu . . . . . .") == moves(". . . . . D2 .") == Action.RIGHT


def test_reflex_knows_nothing_beyond_its_frame():
    def moves(bot, row):
        rows = [". . . . . ."] * 13
        rows[6], rows[row] = "F1 W . . . .", ". . . . . T2"
        return [drawn("\n".join(rows), seed=seed).bot_action(bot) for seed in range(8)]

    assert moves("reflex", 0) == moves("reflex", 12)
    assert moves("expert", 0) != moves("expert", 12)


def test_creeps_march_on_the_structure():
    env = drawn("A1 C1 . . . B2", creep_pace=1)
    play(env, "idle", 4)
    assert cells(env)[0][4:6] == ["C1", "B2/4988"]


def test_the_ladder_holds():
    def wins(bot, scenario="lane", side="attackers"):
        return evaluate(bot, scenario, side, 1000).win_rate

    assert max(wins("idle"), wins("random")) <= 0.05
    assert wins("rush") <= 0.30
    assert wins("expert") >= 0.80
    assert wins("reflex") >= 0.90
    assert wins("expert", "lane-easy") >= 0.95
    assert 0.35 <= wins("expert", "lane-hard") <= 0.65
    assert wins("rush", "lane-hard") <= 0.10
    assert wins("expert", side="defenders") >= wins("idle", side="defenders") + 0.30


def keyed(frames):
    return frames[:, 3, 4, Channel.TOWER_KEY] == 1


# Each gets the frames, the expert's choices, and the tick.
FARMERS = {
    "take the key and hide": lambda frames, expert, tick: np.where(keyed(frames), 3, expert),
    "pace to and fro": lambda frames, expert, tick: np.where(keyed(frames), 3 + tick % 2, expert),
    "spare the structure": lambda frames, expert, tick: np.where(expert % 6 == 0, 4, expert),
    "wound it, then leave": lambda frames, expert, tick: np.where(tick > 28, 3, expert),
    "heal and brawl": lambda frames, expert, tick: np.where(tick > 15, 5 + tick % 2 * 2, expert),
}


@pytest.mark.parametrize("team", [False, True])
@pytest.mark.parametrize("side", ["attackers", "defenders"])
@pytest.mark.parametrize("farmer", FARMERS)
def test_no_stalling_or_farming_earns_as_much_as_winning(farmer, side, team):
    class Farm(Policy):
        def choose(self, turn, tick):
            tick = tick or 0
            return FARMERS[farmer](turn.frames(), turn.bot_actions(Bot.EXPERT), tick), tick + 1

    def returns(policy):
        episodes = evaluate(policy, "lane", side, 200, team=team, first_seed=0).episodes
        return np.array([each.reward for each in episodes]), np.array([e.won for e in episodes])

    (winning, won), (farming, won_anyway) = returns("expert"), returns(Farm())
    compared = won & ~won_anyway
    assert compared.sum() >= 10
    assert (winning[compared] >= farming[compared] + 1 - 1e-6).all()
    assert np.abs(farming).max() <= 1 + MAX_PROGRESS


def test_a_time_out_is_nobodys_win():
    env = gym.make("LanePush-v0", board="A1 W . . . B2", reward="sparse")
    env.reset()
    results = [env.step(0)[1:] for _ in range(200)]
    assert results[-2][:3] == (0, False, False)
    assert results[-1] == (0, False, True, {"is_success": False, "outcome": 0})

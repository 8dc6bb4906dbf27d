"""What holds on any board, whatever is played."""

import copy

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from moba_lanepush import Action, Kind, Rules, Scenario, parallel_env
from moba_lanepush.envs.single import LanePushEnv

UNITS = ["C", "C1", "C2", "T1", "T2", "B2", *(glyph + team for glyph in "ASDJF" for team in "12")]
GROUND = [".", ".", ".", ".", "W", "Wb/60", "Bu", "Bu", "M", "Ad", "K"]


def random_board(seed, rows, columns):
    rng = np.random.default_rng(seed)

    def unit(name):
        marks = rng.choice(["", "*", "@7", "*@20"]) if name[0] not in "TB" else ""
        health = rng.choice(["", "/30", "/300"])
        return name + marks + health + rng.choice(["", "", "+Bu", "+M", "+K"])

    names = ["T2", "F1", "S2", *rng.choice(UNITS[:6], 6), *rng.choice(UNITS[6:], 4)]
    tokens = [unit(name) for name in names] + list(rng.choice(GROUND, rows * columns - len(names)))
    return "\n".join(map(" ".join, rng.permutation(tokens).reshape(rows, columns)))


boards = st.builds(random_board, st.integers(0, 2**32), st.integers(4, 13), st.integers(4, 15))
bots = st.sampled_from(["idle", "random", "rush", "expert"])
actions = st.lists(st.integers(0, 7), min_size=10, max_size=25)


def living(game):
    units = game["units"][: game["unit_count"]]
    return units[units["health"] > 0]


def keys(game):
    return living(game)["has_key"].sum() + (game["ground"] == Kind.KEY).sum()


def started(board, bot, side="attackers"):
    scenario = Scenario(board=board, teammate_bot=bot, opponent_bot=bot)
    env = LanePushEnv(scenario, side, render_mode="ansi")
    env.reset(seed=0)
    return env


@settings(max_examples=80)
@given(boards, bots, actions)
def test_invariants(board, bot, actions):
    env = started(board, bot)
    game = env.arena.batch.games[0]
    keys_at_start = keys(game)
    for action in actions:
        frame, _, over, _, _ = env.step(action)
        units = living(game)
        assert len(set(units["cell"])) == len(units)
        assert not np.isin(game["ground"][units["cell"]], [Kind.WALL, Kind.BREAKABLE_WALL]).any()
        assert all(unit["health"] <= Rules().health(unit["kind"], unit["level"]) for unit in units)
        assert (game["units"]["health"] >= 0).all()
        assert units["level"].max(initial=0) <= 20
        assert keys(game) == keys_at_start
        assert frame in env.observation_space
        if over:
            break


@settings(max_examples=40)
@given(boards, bots, actions, st.sampled_from(["attackers", "defenders"]))
def test_ansi_output_reads_back_as_the_same_game(board, bot, actions, side):
    env = started(board, bot, side)
    for action in actions[::3]:
        frame, _, over, _, _ = env.step(action)
        if over:
            break
        again = started(env.render(), bot, side)
        np.testing.assert_array_equal(again.reset()[0], frame)
        np.testing.assert_array_equal(again.action_masks(), env.action_masks())
        assert again.render() == env.render()


@settings(max_examples=60)
@given(boards, actions)
def test_a_hidden_unit_is_in_no_enemys_frame_or_mask(board, actions):
    env = parallel_env(board=board, render_mode="ansi")
    seen, infos = env.reset(seed=0)
    for action in actions[:4]:
        grid = [line.split() for line in env.render().splitlines()]
        game = env.arena.batch.games[0]
        for agent in env.agents:
            unit = game["units"][
                game["seats"][env.arena.batch.seats[env.possible_agents.index(agent)]]
            ]
            row, column = divmod(int(unit["cell"]), 16)
            if unit["kind"] == Kind.JUNGLE:
                continue
            cleared = copy.deepcopy(grid)
            cleared[row][column] = "!+".join(grid[row][column].split("+")) + "!" * (
                "+" not in grid[row][column]
            )
            for r, c in np.ndindex(13, 15):
                token, far = grid[r][c], max(abs(r - row), abs(c - column)) > 1
                if (
                    far
                    and token.endswith("+Bu")
                    and token[0] not in "TB"
                    and token[1] != str(unit["team"])
                ):
                    cleared[r][c] = "Bu"
            cleared[12][14 if column < 7 else 0] = "F1"  # out of view, so that a lane push remains
            cleared[0][14 if column < 7 else 0] = "T2"
            alone = started("\n".join(map(" ".join, cleared)), "idle", agent[:8] + "s")
            np.testing.assert_array_equal(alone.reset()[0], seen[agent])
            np.testing.assert_array_equal(alone.action_masks(), infos[agent]["action_mask"])
        if not env.agents:
            break
        seen, *_, infos = env.step(dict.fromkeys(env.agents, action))


@settings(max_examples=40)
@given(boards, bots)
def test_a_masked_action_is_a_wait(board, bot):
    env = started(board, bot)
    state, mask = env.get_state(), env.action_masks()
    assert mask[Action.WAIT]
    env.step(Action.WAIT)
    waited = env.get_state()
    for action in np.flatnonzero(~mask):
        env.set_state(state)
        env.step(action)
        assert env.get_state() == waited

import json

import numpy as np
import pytest

from moba_lanepush.agents import evaluate, tournament
from moba_lanepush.agents.ratings import elo_ratings
from moba_lanepush.tables import code


@pytest.mark.parametrize("scenario", ["match-team", "lane"])
def test_each_side_wins_the_games_that_it_wins_when_evaluated(scenario):
    result = tournament(["expert", "ppo-v1"], scenario, 30)
    for own, other in ((0, 1), (1, 0)):
        for index, side in enumerate(("attackers", "defenders")):
            task = {"team": True, "opponent": result.names[other]}
            episodes = evaluate(result.names[own], scenario, side, 30, **task).episodes
            for won, episode in zip(result.results[own, other, index] == 1, episodes, strict=True):
                # Where an evaluation stops, a tower may yet win a tournament's game.
                assert won == episode.won or episode.outcome == "agent_died"
    assert result.wins[0, 1] + result.wins[1, 0] + result.draws[0, 1] == pytest.approx(1)


def test_ratings_put_400_points_between_odds_of_ten_to_one():
    strengths = np.array([100.0, 10, 1])
    points = 1e6 * strengths[:, None] / (strengths[:, None] + strengths) * (1 - np.eye(3))
    assert elo_ratings(points) == pytest.approx([400, 0, -400], abs=0.1)
    assert elo_ratings(np.array([[0.0, 1999.5], [0, 0]])) == pytest.approx([720, -720], abs=1)


def test_ratings_order_the_bots_and_do_not_depend_on_the_threads():
    policies = ["expert", "reflex", "expert", lambda frames: np.zeros(len(frames), int)]
    one, two = (tournament(policies, seeds=40, workers=count) for count in (1, 2))
    np.testing.assert_array_equal(one.results, two.results)
    assert one.names == ("expert", "reflex", "expert (2)", "<lambda>")
    low, high = one.intervals.T
    assert ((low < one.ratings) & (one.ratings < high)).all()
    assert high[3] < low[1] < high[1] < low[0]
    assert one.ratings[0] == pytest.approx(one.ratings[2], abs=0.1)


def test_the_command_writes_its_results_and_overwrites_nothing(lanepush, tmp_path):
    command = "tournament idle expert --scenario duel --seeds 5 --out results"
    assert "| `expert` |" in lanepush(command).splitlines()[2]
    record = json.loads((tmp_path / "results/results.json").read_text())
    assert (record["names"], record["wins"][0]) == (["idle", "expert"], [None, 0])
    assert (tmp_path / "results/wins.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in lanepush(command)
    assert "from 2 to 64" in lanepush("tournament expert")
    assert "one side only" in lanepush("tournament expert idle --scenario camps")


def test_names_stay_text(tmp_path):
    result = tournament({r"$\oops$": "idle", "a|`<b>`\n": "rush"}, seeds=2)
    result.write(tmp_path)
    assert code(result.names[1]) == r"`` a\|`<b>` ``"
    assert str(result).count(code(result.names[1])) == 2

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

from moba_lanepush import Group, Kind, Scenario
from moba_lanepush.data.generate import new_frames, write_opening_frames
from moba_lanepush.engine.batch import GameBatch
from moba_lanepush.engine.vocabulary import AVATARS, STRUCTURES
from moba_lanepush.tasks.packing import pack_layouts, pack_setup
from moba_lanepush.tasks.task import Task

PUSH = {"attackers": [Group("avatar"), Group("creep", keys=1)], "defenders": [Group("tower")]}


def games(scenario, count=500, seats=()):
    task = Task(scenario=scenario)
    batch = GameBatch(count, pack_setup(task, seats), pack_layouts(task, {}))
    batch.seed(np.arange(count, dtype=np.uint64), batch.every_game)
    batch.start(batch.every_game)
    for game in batch.games:
        units = game["units"][: game["unit_count"]]
        attacking = units["team"] == game["attacking_team"]
        yield game, units[attacking], units[~attacking & (units["team"] != 0)]


def count(units, kinds):
    return np.isin(units["kind"], kinds).sum()


@pytest.mark.parametrize("scenario", ["scatter", "lane", "lane-easy", "lane-hard"])
def test_every_map_is_a_lane_push(scenario):
    for _, attackers, defenders in games(scenario):
        assert count(defenders, STRUCTURES)
        assert count(attackers, AVATARS)
        assert count(attackers[attackers["has_key"]], [Kind.CREEP])


def test_scatter_gives_the_papers_frames_a_map():
    frames = new_frames(100_000)
    assert 6.2 <= len(frames) / write_opening_frames(frames, 0, annotations=1) <= 6.6


def test_scatter_follows_its_definition():
    drawn = list(games("scatter", 2000))
    sizes = [game["unit_count"] + np.count_nonzero(game["ground"]) for game, *_ in drawn]
    units = np.concatenate([game["units"][: game["unit_count"]] for game, *_ in drawn])
    avatars = units[np.isin(units["kind"], AVATARS)]
    assert set(sizes) == set(range(10, 26))
    assert set(avatars["level"]) == set(range(1, 21))
    assert avatars["has_key"].mean() == pytest.approx(0.25, abs=0.02)
    assert set(avatars["team"]) == {1, 2}
    assert set(units[units["kind"] == Kind.CREEP]["team"]) == {0, 1, 2}
    assert np.mean([game["attacking_team"] for game, *_ in drawn]) == pytest.approx(1.5, abs=0.05)


def test_played_scatter_has_one_to_five_avatars_a_side():
    sizes = {count(side, AVATARS) for _, *sides in games("scatter", seats=[0]) for side in sides}
    assert sizes == {1, 2, 3, 4, 5}


def test_the_key_and_the_tower_can_be_reached_through_dense_walls():
    walled = dataclasses.replace(
        Scenario.named("lane"), clutter=[Group("wall", 60, columns=(2, 12))]
    )
    for game, attackers, defenders in games(walled, 100):
        tower = int(defenders["cell"][0])
        reached, todo = set(), [int(attackers["cell"][0])]
        while todo:
            cell = todo.pop()
            if (
                cell not in reached
                and 0 <= cell < 208
                and cell % 16 < 15
                and not game["ground"][cell]
            ):
                reached.add(cell)
                todo += [cell - 1, cell + 1, cell - 16, cell + 16] * (cell != tower)
        assert {tower, *attackers["cell"].tolist()} <= reached


def test_a_users_scenario_sets_roster_classes_levels_regions_and_clutter():
    scenario = Scenario(
        attackers=[
            Group(["jungle", Kind.FIGHTER], 5, levels=(3, 4), rows=0),
            Group("creep", keys=1),
        ],
        defenders=[Group("base", health=0.5, rows=12, columns=14), Group("support", 5)],
        clutter=[Group("bush", 7)],
    )
    for game, attackers, defenders in games(scenario, 30):
        assert set(attackers["kind"][:5]) <= {Kind.JUNGLE, Kind.FIGHTER}
        assert set(attackers["level"][:5]) <= {3, 4}
        assert attackers["cell"][:5].max() < 15
        assert (defenders["health"][0], defenders["cell"][0]) == (2500, 12 * 16 + 14)
        assert count(defenders, [Kind.SUPPORT]) == 5
        assert (game["ground"] == Kind.BUSH).sum() == 7


def test_a_mix_follows_its_weights():
    small = Scenario(**PUSH)
    sizes = [game["unit_count"] for game, *_ in games({small: 3, "lane": 1, "scatter": 0}, 1000)]
    assert sizes.count(3) == pytest.approx(750, abs=50)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: "lame", "did you mean 'lane'.*lane-hard, scatter"),
        (lambda: {"lane": -1}, "weight"),
        (list, "at least one"),
        (lambda: {"scatter": 40}, r"ambiguous.*\[40, 40\]"),
        (lambda: Scenario(), "exactly one of"),
        (lambda: Group("dragon"), "unknown kind 'dragon'"),
        (lambda: Group("creep", levels=(5, 2)), "low to high"),
        (lambda: Group("creep", rows=13), "from 0 to 12"),
        (lambda: Group("tower", keys=1), "only creeps and avatars"),
        (lambda: Scenario(**PUSH, opponent_bot="smart"), "idle, random, rush, expert"),
        (lambda: Scenario(**PUSH | {"defenders": [Group("creep")]}), "needs a structure"),
        (lambda: Scenario(**PUSH | {"attackers": [Group("avatar")]}), "creep with a key"),
        (lambda: Scenario(**PUSH | {"attackers": [Group("avatar", 6)]}), "limit is 5"),
        (lambda: Scenario(**PUSH, clutter=[Group("wall", 14, columns=7)]), "cannot be met"),
        (lambda: Scenario(scatter=(190, 195)), "cannot be met"),
    ],
)
def test_a_bad_scenario_is_an_error_not_a_hang(build, message):
    with pytest.raises(ValueError, match=message):
        gym.make("LanePush-v0", scenario=build())

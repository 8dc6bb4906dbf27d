"""Transitions, the features that are read from them, and objectives that learn from them."""

import numpy as np
import pytest
import torch
from helpers import python
from torch import nn

from moba_lanepush import Action, Kind, Scenario, generate_transitions, load_encoder
from moba_lanepush.data.assorted import VARIED
from moba_lanepush.data.feeds import transition_pools
from moba_lanepush.data.successors import BRANCHES, CLASSES, SUCCESSOR_NAMES, successor_features
from moba_lanepush.data.transitions import Transitions, varied_transitions
from moba_lanepush.envs.arena import Arena
from moba_lanepush.ids import HELD_OUT
from moba_lanepush.models import Objective, load_model, train_encoder
from moba_lanepush.models.objectives import Successor
from moba_lanepush.models.objectives.successor import mirrored_features
from moba_lanepush.tasks.mixes import as_mix
from moba_lanepush.tasks.task import USUAL


@pytest.fixture(scope="module")
def walks():
    parts = varied_transitions(4000, 0, VARIED, 5, BRANCHES)
    return Transitions(*map(np.concatenate, zip(*parts, strict=True)))


def kinds(frames):
    return np.rint(frames[..., 0] * 14)


def test_every_action_is_played_from_the_same_state():
    frames, masks, actions, later = generate_transitions(300, "duel", ticks=3, every_action=True)
    assert later.shape == (300, 8, 3, 7, 9, 5)
    assert (actions[..., 0] == np.arange(8)).all()
    like_waiting = (later[:, :, 0] == later[:, :1, 0]).all((2, 3, 4))
    assert like_waiting[~masks].all()
    assert like_waiting[:, 1:][masks[:, 1:]].mean() < 0.2
    # Walls stand still, so a step down lifts them by a row, unless somebody else takes the cell.
    before, after = kinds(frames) == Kind.WALL, kinds(later[:, Action.DOWN, 0]) == Kind.WALL
    stepped = masks[:, Action.DOWN] & before[:, 1:].any((1, 2))
    assert (before[stepped, 1:] == after[stepped, :-1]).all((1, 2)).mean() > 0.9


def test_a_seed_decides_the_transitions():
    first, again, other = (generate_transitions(50, seed=seed) for seed in (0, 0, 1))
    assert first.actions.shape == (50, 1, 1)
    assert len(np.unique(first.actions)) > 4
    for ours, theirs in zip(first, again, strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert (first.frames != other.frames).any()


@pytest.mark.parametrize(
    "asked", [{"count": 10**6, "every_action": True}, {"count": 1, "ticks": 0}]
)
def test_too_many_or_too_few_are_refused(asked):
    with pytest.raises(ValueError, match=r"in memory|ticks"):
        generate_transitions(**asked)


def test_the_data_hold_every_kind_on_both_sides_and_the_dead_but_no_held_out_game(walks):
    kind, team = kinds(walks.frames), walks.frames[..., 4].copy()
    own, kind[:, 3, 4] = team[:, 3:4, 4:5], 0
    for each in list(Kind)[1:]:
        for side in [team == own, (team != own) & (team > 0)] if each >= Kind.CREEP else [True]:
            assert ((kind == each) & side).any((1, 2)).mean() > 0.02, each
    assert 0.02 < (~walks.frames.any((1, 2, 3))).mean() < 0.15
    played = {scenario for scenario, _ in as_mix(Successor.scenarios)}
    assert not played & set(map(Scenario.named, HELD_OUT))


def features_of(board):
    """Walk each way for a tick."""
    arena = Arena(USUAL.changed(board=board, opponent="idle"), len(BRANCHES))
    frames, masks = arena.reset([0] * len(BRANCHES))[0][:1], arena.action_masks()[:1]
    actions = np.array(BRANCHES)
    later = arena.step(actions)[0][None, :, None]
    values = successor_features(Transitions(frames, masks, actions[None, :, None], later))[0]
    return {name: round(float(v), 2) for name, v in zip(SUCCESSOR_NAMES, values, strict=True) if v}


def test_features_point_to_each_class_alike_even_as_it_is_picked_up():
    features = features_of(".  Ad . . . . . . T2\nW F1! M . . . . . .\n. . . . . . . . .")
    # On it against two steps away; on it against one step away, since the wall blocks; and so on.
    assert features["adrenaline_down"] == round(2.5 * (0.8**3 - 1), 2)
    assert features["medicine_right"] == round(2.5 * (1 - 0.9**3), 2)
    assert features["wall_right"] == round(2.5 * (0.8**3 - 0.9**3), 2)
    assert {name for name in features if name.rpartition("_")[0] not in CLASSES} == {
        "blocked_left",
        "own_health",
        "own_level",
    }


@pytest.mark.parametrize(
    ("victim", "name"), [("C0", "neutral_creep"), ("C2", "enemy_creep"), ("A2", "enemy_avatar")]
)
def test_features_tell_whom_an_attack_hurts(victim, name):
    features = features_of(f"F1! {victim} . . . . . . T2")
    assert {each for each in features if each.startswith(("hits", "can"))} == {
        "can_attack_unit",
        f"hits_{name}",
    }


def test_mirrored_features_are_those_of_the_mirrored_walks(walks):
    for axis, ways, order in (
        (-3, ("down", "up"), [1, 0, 2, 3, 4, 5]),
        (-2, ("right", "left"), [0, 1, 3, 2, 4, 5]),
    ):
        turned = np.array([0, *np.add(order[:4], 1), 5, 6, 7])
        mirrored = Transitions(
            np.flip(walks.frames, axis).copy(),
            walks.masks[:, turned],
            turned[walks.actions[:, order]].copy(),
            np.flip(walks.later[:, order], axis).copy(),
        )
        expected = mirrored_features(torch.from_numpy(successor_features(walks)), *ways)
        np.testing.assert_allclose(successor_features(mirrored), expected, atol=1e-5)


def test_pools_repeat_their_examples_for_so_many_passes(monkeypatch):
    monkeypatch.setattr("moba_lanepush.data.feeds.POOL_FRAMES", 200)
    pools = transition_pools(["lane"], 0, lambda each: each, ticks=1, passes=2)
    first, second, third = ([row.tobytes() for row in pools(index)] for index in range(3))
    assert first != second
    assert sorted(first) == sorted(second) != sorted(third)
    assert [row.tobytes() for row in pools(0)] == first


@pytest.mark.parametrize(
    "name", [f"{v}-v1" for v in ("plain", "eca", "fca", "gated", "deformable", "cbam", "triplet")]
)
def test_shipped_encoders_predict_the_features(name, walks):
    encoder, targets = load_encoder(name), successor_features(walks)
    assert encoder.feature_names == SUCCESSOR_NAMES
    errors = np.square(
        (encoder(walks.frames) / Successor().scales(48).numpy())[:, : len(SUCCESSOR_NAMES)]
        - targets
    )
    explained = 1 - errors.mean(0) / targets.var(0)
    assert explained[: 2 * len(CLASSES)].min() > 0.45  # the rest is mostly chance
    assert explained[2 * len(CLASSES) :].min() > 0.7


class GuessTheAction(Objective):
    ticks, weight = 1, 1.0

    def __init__(self):
        super().__init__()
        self.head = nn.Linear(96, 8)
        nn.init.zeros_(self.head.bias)

    def loss(self, model, frames, masks, actions, later):
        both = torch.cat([model.embed(frames), model.embed(later[:, 0, 0])], 1)
        guess = nn.functional.cross_entropy(self.head(both), actions[:, 0, 0])
        return self.weight * guess + super().loss(model, frames)


def test_a_researchers_objective_trains_its_head_and_runs_without_its_class(tmp_path, monkeypatch):
    monkeypatch.setattr("moba_lanepush.data.feeds.POOL_FRAMES", 200)
    settings = {"updates": 5, "batch_size": 16, "refinements": 2, "progress": False}
    encoder = train_encoder(tmp_path, objective=GuessTheAction, **settings)
    assert load_model(encoder, objective=GuessTheAction).objective.head.bias.any()
    assert not list(load_model(encoder).objective.parameters())
    code = "import moba_lanepush as m; print(m.load_encoder('.')(m.generate_frames(2)).shape)"
    assert python(code, cwd=tmp_path).strip() == "(2, 48)"
    assert train_encoder(tmp_path, objective=GuessTheAction, **settings).digest == encoder.digest
    monkeypatch.setattr(GuessTheAction, "weight", 1.1)
    with pytest.raises(FileExistsError, match="own_objective was"):
        train_encoder(tmp_path, objective=GuessTheAction, **settings)


def test_a_dataset_cannot_serve_an_objective_that_reads_later_frames(tmp_path, dataset_folder):
    with pytest.raises(ValueError, match="which a dataset does not hold"):
        train_encoder(tmp_path / "out", objective="successor", data=dataset_folder)
    assert not (tmp_path / "out").exists()


def test_a_variant_can_start_from_another(tmp_path, frames, monkeypatch):
    monkeypatch.setattr("moba_lanepush.data.feeds.POOL_FRAMES", 200)
    settings = {"updates": 1, "batch_size": 16, "scenarios": ["lane"], "progress": False}
    encoder = train_encoder(tmp_path / "a", "deformable", start_from="plain-v1", **settings)
    np.testing.assert_allclose(encoder(frames), load_encoder()(frames), atol=0.2)
    with pytest.raises(ValueError, match="choose its objective, control"):
        train_encoder(tmp_path / "b", start_from="fca", **settings)
    with pytest.raises(ValueError, match="has refinements 8, not 4"):
        train_encoder(tmp_path / "c", start_from="plain-v1", refinements=4, **settings)

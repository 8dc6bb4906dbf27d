import dataclasses

import pytest

from moba_lanepush.agents import evaluate, load_agent, tournament, train_agent
from moba_lanepush.agents.ppo import tuned_for
from moba_lanepush.agents.recipes import read_recipe, stages_of
from moba_lanepush.policies.agent import shipped_agents
from moba_lanepush.study.scoreboard import score_recipe

TWO_STAGES = """
scenario = "duel"
imitate = 1  # the first stage's alone
[ppo]
num_envs = 4
gamma = 0.9
[[stage]]
steps = 3.2e1
[[stage]]
steps = 64
reward = { win = 1, kill = 0.5 }
ppo = { gamma = 0.5 }
"""


@pytest.mark.parametrize(
    "name", sorted({*shipped_agents()} - {"ppo-match-easy", "ppo-match-medium"})
)
def test_each_shipped_agent_is_what_its_recipe_says(name):
    stages, settings = stages_of(read_recipe(name)), load_agent(name).settings
    last = stages[-1]
    assert dataclasses.asdict(tuned_for(False, "mlp", last.pop("tuning", {}))) == settings["tuning"]
    assert (len(stages) > 1) == bool(settings["start_from"])
    assert last.pop("encoder") == settings["shipped_encoder"]
    assert last.pop("league", {}).items() <= settings.get("self_play", {}).items()
    last.pop("opponent", None)
    assert last == {key: settings[key] for key in last}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_stages_are_the_calls_that_they_stand_for(encoding, lanepush, tmp_path):
    (tmp_path / "mine.toml").write_text(TWO_STAGES, encoding, newline="\r\n")
    command = "train --recipe mine.toml --out run --seed 5 --ppo n_steps=4 --steps 48"
    assert "on duel" in lanepush(command)
    ppo = {"num_envs": 4, "n_steps": 4, "gamma": 0.9}
    train_agent("a", "duel", steps=32, imitate=1, tuning=ppo, seed=5)
    later = {"reward": {"win": 1, "kill": 0.5}, "tuning": ppo | {"gamma": 0.5}}
    expected = train_agent("b", start_from="a", steps=48, seed=6, **later)
    assert load_agent("run").digest == expected.digest
    assert "on duel" in lanepush(command)
    assert load_agent("run").digest == expected.digest


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("step = 5", "did you mean 'steps'"),
        ("steps = 1,000", "mine.toml: Expected newline"),
        ("ppo = 3", "is a table"),
        ("[stage]\nsteps = 1", "[[stage]]"),
        ('masks = "false"', "true or false"),
        ("[[stage]]\n[[stage]]\nppo = { gama = 1 }", "did you mean 'gamma'"),
        ('[[stage]]\n[[stage]]\nscenario = "dual"', "did you mean 'duel'"),
        ('[[stage]]\n[[stage]]\nstart_from = "ppo"', "only the first stage"),
    ],
)
def test_a_bad_recipe_is_refused_before_any_stage_trains(text, cause, lanepush, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    assert cause in lanepush("train --recipe mine.toml --out run")
    assert not (tmp_path / "run").exists()


def test_the_easier_opponents_are_weaker_past_selves_of_the_champion():
    names = ["ppo-match-easy", "ppo-match-medium", "ppo-match"]
    easy, medium, champion = tournament(names, seeds=100).ratings
    assert easy + 100 < medium < champion - 200
    assert load_agent("ppo-match-medium").settings["self_play"]["share"] == 1


def test_a_recipe_prints_as_a_file_that_says_the_same(lanepush, tmp_path):
    assert "\nppo-hard " in lanepush("recipe")
    (tmp_path / "mine.toml").write_text(lanepush("recipe ppo-team"))
    assert read_recipe(tmp_path / "mine.toml") == read_recipe("ppo-team")
    assert "did you mean 'long'" in lanepush("train --recipe lang")
    assert "already exists" in lanepush("train --recipe mine.toml --out .")


def test_an_entry_counts_every_step_and_is_scored_on_the_benchmarks_task(tmp_path):
    def in_this_process(folder, jobs):
        return (job.finish(folder) for job in jobs)

    (recipe := tmp_path / "soft.toml").write_text('opponent = "idle"' + TWO_STAGES)
    row = score_recipe(tmp_path / "board", in_this_process, ["forage"], recipe, 100, 1)
    agent = load_agent(tmp_path / "board/runs/forage-seed0")
    assert agent.settings["steps"] == 100 - 32 - 1
    assert row.endswith(f" {100 * evaluate(agent, opponent='rush').win_rate:.1f} |")
    with pytest.raises(ValueError, match="every stage and imitation"):
        score_recipe(tmp_path / "other", in_this_process, ["duel"], recipe, 33, 1)


def test_a_trained_policy_gets_its_row(lanepush):
    row = lanepush("benchmark --policy expert --scenario lane").splitlines()[-1]
    assert row == "| `expert` | 92.0 | 92.0 |"
    assert "--steps goes without --policy" in lanepush("benchmark --policy expert --steps 5")

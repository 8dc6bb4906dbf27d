from functools import partial

import numpy as np
import pytest

from moba_lanepush import SUITE, load_dataset, load_encoder
from moba_lanepush.agents.curves import Point
from moba_lanepush.study import learning
from moba_lanepush.study.baselines import baseline_errors
from moba_lanepush.study.board import first_at, interquartile_mean, mean, with_interval
from moba_lanepush.study.observations import BASELINES, observation
from moba_lanepush.study.plan import Plan


def test_the_default_plan_gives_each_run_the_same_updates():
    runs = Plan().runs()
    assert len(runs) == 7 * 3 + 2 + 2
    assert len({(run.updates, run.batch_size) for run in runs}) == 1
    assert {run.shards for run in runs} == {25, 50, 100}
    assert Plan().test_shards * 8000 == 32_000


def test_the_papers_protocol_is_a_hundred_epochs():
    runs = Plan(paper=True).runs()
    assert all(run.updates * run.batch_size == 100 * run.shards * 8000 for run in runs)
    assert {run.shards: run.batch_size for run in runs} == {25: 125, 50: 125, 100: 64}


def test_pca_leaves_about_38_percent(dataset_folder):
    test = np.asarray(load_dataset(dataset_folder, [2]))
    worst, pca = baseline_errors(load_dataset(dataset_folder, [0, 1]), test).values()
    assert worst == pytest.approx(test.var(0).mean(), rel=0.02)
    assert pca / worst == pytest.approx(0.38, abs=0.04)


def test_the_baselines_have_their_sizes(frames):
    encoders = {name: observation(name)[1] for name in BASELINES}
    sizes = {name: load_encoder(e)(frames).shape[1] for name, e in encoders.items() if e != "raw"}
    assert sizes == {"pca": 48, "random-projection": 48, "facts": 20, "raw-and-facts": 335}


def test_a_run_that_never_reaches_the_goal_counts_as_infinite():
    curve = [Point(1000 * n, n, 1, rate, 0, 0) for n, rate in enumerate([0.1, 0.79, 0.8, 0.9])]
    assert first_at(0.8, curve) == (2000, 2)
    assert first_at(0.8, [curve[0], curve[3]]) == pytest.approx((2625, 2.625))
    assert first_at(0.8, curve[:2]) == (np.inf, np.inf)


def test_the_report_holds_every_finished_run_in_the_folder(tmp_path):
    def executor(study, jobs):
        for job in jobs:
            job.folder(study).mkdir(parents=True)
            curve = [Point(1000, 1, 1, 0.9, 0, 0)]
            job._replace(
                work=lambda *_, c=curve: {"seed": 0, "final_win_rate": 1, "curve": c}
            ).finish(study)
            yield

    for name in ("facts", "plain"):
        report = learning.compare_agents(tmp_path, [name], executor, seeds=1).read_text()
    assert "| `facts` | 1k |" in report
    assert "| `plain` | 1k |" in report


def test_aggregates_and_their_intervals():
    situations = [np.array([0.0, 0.2, 0.4, 0.6]), np.array([0.5, 0.5, 0.5, 9.0])]
    assert interquartile_mean(situations) == pytest.approx((0.4 + 0.5 * 3) / 4)
    assert mean([np.array([0.0, 0.2, 0.4]), np.array([1.0])]) == pytest.approx(0.6)
    # Seeds are drawn within each situation, so runs that agree there leave no doubt.
    assert with_interval(mean, [np.zeros(5), np.ones(5)]).tolist() == [0.5] * 3
    runs = np.random.default_rng(0).normal(size=400)
    _, low, high = with_interval(mean, [runs])
    assert high - low == pytest.approx(2 * 1.96 * runs.std() / 20, rel=0.1)


def test_the_suites_report_sets_each_entry_against_the_better_cnn(tmp_path):
    finals = {"cell-cnn": 0.3, "cell-cnn-3x3": 0.4, "fca": 0.8, "pca": 0.2}

    def executor(study, jobs):
        for job in jobs:
            job.folder(study).mkdir(parents=True)
            final = finals[job.work.args[0]]
            result = {"seed": 0, "final_win_rate": final, "curve": [Point(8000, 6, 1, final, 0, 0)]}
            job._replace(work=lambda *_, result=result: result).finish(study)
            yield

    compare = partial(learning.compare_agents, tmp_path, executor=executor, steps=8000, seeds=2)
    compare(["pca"], scenarios=["duel"])
    report = compare(list(finals)[:3], scenarios=SUITE).read_text("utf-8")
    assert "steps to `cell-cnn-3x3`'s final" in report
    row = "| `fca` | {} | 80.0 (80–80) | 80.0 (80–80) | 40.0 (40–40) | 6.0 | 4k | 3.0 |"
    assert row.format(20) in report
    assert row.format(8) in report.partition("Only teamfight, gank, escape, camps")[2]
    assert "| `pca` | 2 |" not in report
    assert "20.0 (20–20) |\n| `teamfight`" in report
    assert (tmp_path / "situations.png").exists()

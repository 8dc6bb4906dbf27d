import numpy as np
import pytest

from moba_lanepush import load_dataset, load_encoder
from moba_lanepush.agents.curves import Point
from moba_lanepush.study import learning
from moba_lanepush.study.baselines import baseline_errors
from moba_lanepush.study.board import first_at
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
    mean, pca = baseline_errors(load_dataset(dataset_folder, [0, 1]), test).values()
    assert mean == pytest.approx(test.var(0).mean(), rel=0.02)
    assert pca / mean == pytest.approx(0.38, abs=0.04)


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

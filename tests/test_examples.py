"""The examples, and the Python in the README and the docs, run."""

import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# RLlib's needs an environment of its own: see test_install.
EXAMPLES = sorted(set(ROOT.glob("examples/*.py")) - {ROOT / "examples/rllib_ppo.py"})
ARGUMENTS = {
    "ppo_on_embeddings.py": ["4096"],
    "new_attention_block.py": ["2"],
    "contrastive_objective.py": ["2"],
    "entity_list.py": ["2"],
    "predict_winner.py": ["200"],
    "unseen_maps.py": ["500"],
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("moba_lanepush.data.feeds.POOL_FRAMES", 1000)
    monkeypatch.setattr(sys, "argv", [example.name, *ARGUMENTS.get(example.name, [])])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [heading.replace(" ", "-") for heading in headings]

"""Which runs the study needs, and what the paper reports for each."""

import dataclasses
from typing import NamedTuple

from moba_lanepush.checks import whole_number
from moba_lanepush.data.shards import SHARD_FRAMES

DEFAULT_UPDATES = 8_000  # 2.5 epochs of the usual data
_EPOCHS, _BATCH, _LARGE_DATA_BATCH = 100, 125, 64
_TEST_SHARDS, _USUAL_SHARDS = 4, 50
_MOST_FRAMES = 100_000_000

# The paper's training and test MSE (Torres-León et al., 2024, Tables 2 to 4).
_BASE = (0.012779, 0.010314)
_EMBEDDINGS = {
    (2, 2, 24): (0.024535, 0.021604),
    (1, 1, 24): (0.025934, 0.022694),
    (1, 1, 48): _BASE,
}
_DATA_SHARES = {0.5: (0.019547, 0.022702), 1: _BASE, 2: (0.024075, 0.022692)}
_VARIANTS = {
    "plain": _BASE,
    "eca": (0.008232, 0.006071),
    "fca": (0.007579, 0.005735),
    "gated": (0.010963, 0.007862),
    "deformable": (0.006585, 0.003893),
    "cbam": (0.010563, 0.007733),
    "triplet": (0.007534, 0.005379),
}


class Run(NamedTuple):
    """One training."""

    attention: str
    embedding: tuple[int, int, int]
    shards: int
    batch_size: int
    updates: int
    seed: int

    @property
    def name(self) -> str:
        """The name of its folder."""
        shape = "x".join(map(str, self.embedding))
        return f"{self.attention}-{shape}-{self.shards}shards-seed{self.seed}"


class Row(NamedTuple):
    """A line of a table: its runs, and the paper's training and test MSE."""

    label: str
    runs: list[Run]
    paper: tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Plan:
    """The study's budget. Every run gets the same number of updates, unless `paper` is set."""

    paper: bool = False
    updates: int | None = None
    frames: int = _USUAL_SHARDS * SHARD_FRAMES
    seeds: int = 3
    seed: int = 0

    def __post_init__(self) -> None:
        if whole_number("frames", self.frames, 1, _MOST_FRAMES) % (2 * SHARD_FRAMES):
            raise ValueError(
                f"frames must be a multiple of {2 * SHARD_FRAMES:,}, not {self.frames}"
            )
        whole_number("seeds", self.seeds, 1, 100)
        if self.updates is not None:
            whole_number("updates", self.updates, 1)

    @property
    def training_shards(self) -> int:
        """How many shards the largest run trains on; the test shards follow them."""
        return 2 * self.frames // SHARD_FRAMES

    @property
    def test_shards(self) -> int:
        """How many shards are held out: the paper's 4, or fewer for less training data."""
        return min(_TEST_SHARDS, -(-_TEST_SHARDS * self.frames // (_USUAL_SHARDS * SHARD_FRAMES)))

    def run(
        self,
        attention: str = "plain",
        embedding: tuple[int, int, int] = (1, 1, 48),
        share: float = 1,
        repeat: int = 0,
    ) -> Run:
        """Return the usual run, with these differences."""
        frames = round(self.frames * share)
        batch = _LARGE_DATA_BATCH if self.paper and share > 1 else _BATCH
        updates = self.updates or (_EPOCHS * frames // batch if self.paper else DEFAULT_UPDATES)
        return Run(attention, embedding, frames // SHARD_FRAMES, batch, updates, self.seed + repeat)

    def tables(self) -> dict[str, list[Row]]:
        """Return the rows of each table, by its title."""
        return {
            "Table 2: the embedding's shape": [
                Row("×".join(map(str, shape)), [self.run(embedding=shape)], paper)
                for shape, paper in _EMBEDDINGS.items()
            ],
            "Table 3: training frames": [
                Row(f"{round(self.frames * share):,}", [self.run(share=share)], paper)
                for share, paper in _DATA_SHARES.items()
            ],
            "Table 4: attention": self.variants(),
        }

    def variants(self) -> list[Row]:
        """Return the rows of Table 4."""
        return [
            Row(name, [self.run(name, repeat=repeat) for repeat in range(self.seeds)], paper)
            for name, paper in _VARIANTS.items()
        ]

    def runs(self) -> list[Run]:
        """Return every run once; the tables share some."""
        rows = [row for table in self.tables().values() for row in table]
        return list(dict.fromkeys(run for row in rows for run in row.runs))

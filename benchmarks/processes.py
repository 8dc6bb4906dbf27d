"""The time and memory of whole programs."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import Goal, Section, on_cores

_LANEPUSH = Path(sys.executable).with_name("lanepush")
_FIRST_STEP = """
import gymnasium, moba_lanepush
env = gymnasium.make("LanePush-v0")
env.reset(), env.step(0)
"""
# A child's `ru_maxrss` starts at its parent's, but this does not.
_PEAK = """
def peak():
    return 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""
_DATASET = """
from moba_lanepush.cli.main import app
app(["dataset", "--frames", "{frames}", "--out", "{out}", "--workers", "2"], standalone_mode=False)
print(peak())
"""
_GAMES = """
import gymnasium, moba_lanepush, numpy
def stepping(count):
    envs, rng = gymnasium.make_vec("LanePush-v0", count), numpy.random.default_rng(0)
    envs.reset(seed=0)
    while True:
        yield envs.step(rng.integers(8, size=count))
next(stepping(1))
peaks, steps = [peak()], stepping(16_384)
for ticks in (400, 100_000_000 // 16_384):
    for _ in range(ticks):
        kept = next(steps)
    peaks.append(peak())
print((peaks[1] - peaks[0]) / 16_384, peaks[2] - peaks[1])
"""


def _run(*command: str | Path, **variables: str) -> tuple[float, str]:
    """Return a program's seconds and the last line that it printed."""
    start = time.perf_counter()
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, check=True, text=True
    )
    return time.perf_counter() - start, done.stdout.strip().rpartition("\n")[2]


def start_up() -> Section:
    with tempfile.TemporaryDirectory() as cache:
        first, *later = (
            _run(sys.executable, "-c", _FIRST_STEP, NUMBA_CACHE_DIR=cache)[0] for _ in range(8)
        )
    helping = statistics.median(_run(_LANEPUSH, "--help")[0] for _ in range(7))
    return Section(
        [
            Goal("import, make and first step", statistics.median(later), 1.5, " s", at_most=True),
            Goal("the same, the first time", first, 35, " s", at_most=True),
            Goal("`lanepush --help`", helping, 0.5, " s", at_most=True),
        ]
    )


def dataset() -> Section:
    def write(frames: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as out, on_cores(2):
            program = _PEAK + _DATASET.format(frames=frames, out=out)
            seconds, peak = _run(sys.executable, "-c", program)
        return seconds, float(peak) / 1e6

    write(1)  # compiles
    seconds, megabytes = write(1_600_000)
    return Section(
        [
            Goal("`lanepush dataset`, 1.6M frames, 2 cores", seconds, 15, " s", at_most=True),
            Goal("its memory", megabytes, 500, " MB", at_most=True),
            Goal("its memory for 16M frames", write(16_000_000)[1], 500, " MB", at_most=True),
        ]
    )


def memory() -> Section:
    each, growth = map(float, _run(sys.executable, "-c", _PEAK + _GAMES)[1].split())
    return Section(
        [
            Goal("memory of a game, at 16,384 envs", each / 1000, 10, " kB", at_most=True),
            Goal("growth of the peak over 100M more steps", growth / 1e6, 1, " MB", at_most=True),
        ]
    )

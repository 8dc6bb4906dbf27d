"""Running a study's jobs on every core."""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from typing import Any

from tqdm import tqdm

RESULT = "result.json"


def run_jobs(work: Callable[[Any], None], left: Sequence[Any], total: int, workers: int) -> None:
    """Do the jobs that are left of `total`, each on one thread of a worker process."""
    if not left:
        return
    # Spawned, because torch hangs in a forked child. Ctrl-C stops them through the parent.
    context, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    with context.Pool(min(workers, len(left)), signal.signal, deaf) as pool:
        list(tqdm(pool.imap_unordered(work, left), "runs", total, initial=total - len(left)))
        # Workers that are terminated instead leave their semaphores behind, with a warning.
        pool.close()
        pool.join()

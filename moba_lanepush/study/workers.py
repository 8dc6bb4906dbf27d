"""Running a study's jobs on this machine's cores."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from pathlib import Path

from tqdm import tqdm

from moba_lanepush.checks import worker_count
from moba_lanepush.study.jobs import Job
from moba_lanepush.variables import environment

_SECONDS_TO_SAVE = 1


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _serve_parent() -> None:
    """Only save at Ctrl-C, and never outlive the parent: an orphan would keep its run locked."""
    signal.signal(signal.SIGINT, lambda *_: None)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker leaks
    threading.Thread(target=_exit_with_parent, daemon=True).start()


class Cores:
    """An executor of processes, one thread each; by default one for each core."""

    def __init__(self, workers: int | None = None) -> None:
        self.workers = worker_count(workers)

    def __call__(self, study: Path, jobs: Sequence[Job]) -> Iterator[None]:
        others = set(multiprocessing.active_children())
        context = multiprocessing.get_context("spawn")  # torch hangs in a forked child
        with ProcessPoolExecutor(min(self.workers, len(jobs)), context, _serve_parent) as pool:
            try:
                # NumPy's BLAS reads this before the workers run any code of ours.
                with environment({"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}):
                    runs = [pool.submit(job.finish, study) for job in jobs]
                for run in as_completed(runs):
                    yield run.result()
            except KeyboardInterrupt:
                time.sleep(_SECONDS_TO_SAVE)
                raise
            except BrokenExecutor as error:
                raise ChildProcessError(
                    "a worker was killed, perhaps for lack of memory; the same command resumes, "
                    "and fewer --workers need less"
                ) from error
            finally:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.kill()

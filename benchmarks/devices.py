"""Training on a GPU, beside the same machine's CPU. It needs CUDA, and takes three minutes."""

import contextlib
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import torch
from training import our_ppo

from moba_lanepush.models import train_encoder, training, transfer_encoder
from moba_lanepush.tables import markdown_table

_WARM_UP_UPDATES, _SECONDS = 10, 5
_PLACES = {
    "1 thread": {"device": "cpu", "threads": 1},
    "8 threads": {"device": "cpu", "threads": 8},
    "CUDA": {"device": "cuda", "threads": 1},
}


class _TimeIsUpError(Exception):
    pass


def _updates_a_second(train: Callable[..., Any], *arguments: Any, **settings: Any) -> float:
    batches, asked = training.batches, []

    def timed(*source: Any) -> Iterator[Any]:
        yield from itertools.islice(feed := batches(*source), _WARM_UP_UPDATES)
        for batch in feed:
            asked.append(time.perf_counter())  # reading each loss waits for the GPU
            if asked[-1] - asked[0] > _SECONDS:
                raise _TimeIsUpError
            yield batch

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(training, "batches", timed),
        contextlib.suppress(_TimeIsUpError),
    ):
        train(folder, *arguments, progress=False, **settings)
    return (len(asked) - 1) / (asked[-1] - asked[0])


def _steps_a_second(recipe: str, steps: int, **settings: Any) -> float:
    our_ppo(recipe, 1, **settings)  # to warm up
    return our_ppo(recipe, steps, **settings)


def main() -> None:
    encoder = partial(_updates_a_second, train_encoder)
    jobs = {
        "`train-encoder`, updates": encoder,
        "the same, `--attention deformable`": partial(encoder, "deformable"),
        "the same, `--objective faithful`": partial(encoder, "plain", "faithful"),
        "the same, `--objective mse --attention deformable`": partial(encoder, "deformable", "mse"),
        "`transfer` of pixels, updates": partial(_updates_a_second, transfer_encoder, "pixels"),
        "`train`, steps": partial(_steps_a_second, "ppo-v1", 204_800),
        "the same, `--recipe long`": partial(_steps_a_second, "long", 819_200),
        "the same, `--encoder raw --network cell-cnn-3x3`": partial(
            _steps_a_second, "ppo-v1", 102_400, encoder="raw", network="cell-cnn-3x3"
        ),
    }
    rows = [
        [name, *(f"{job(**place):,.0f}" for place in _PLACES.values())]
        for name, job in jobs.items()
    ]
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print(markdown_table(["a second", *_PLACES], rows))


if __name__ == "__main__":
    main()

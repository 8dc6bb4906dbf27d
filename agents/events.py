"""TensorBoard logs. Its own writer has a thread, which a full disk would end with a traceback."""

import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from moba_lanepush.storage import naming_file


class EventWriter(KVWriter):
    """Appends SB3's numbers to a new event file."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0
    ) -> None:
        event = Event(wall_time=time.time(), step=step)
        for name, value in key_values.items():
            if "tensorboard" not in key_excluded[name]:
                event.summary.value.add(tag=name, simple_value=value)
        with naming_file(self._path), self._path.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())

"""Generate frames in memory and on disk, embed them, and feed them to torch."""

import tempfile

from torch.utils.data import DataLoader

from moba_lanepush import generate_frames, load_dataset, load_encoder
from moba_lanepush.data.writing import write_dataset

frames = generate_frames(32_000, scenario="scatter", seed=0)
print(frames.shape)

with tempfile.TemporaryDirectory() as folder:
    write_dataset(folder, frames=24_000)  # what `lanepush dataset --frames 24000` does
    training = load_dataset(folder, shards=[0, 1], channels_first=True)
    test = load_dataset(folder, shards=[2])
    print(next(iter(DataLoader(training, batch_size=125, shuffle=True))).shape)
    print(load_encoder().encode(test).shape)

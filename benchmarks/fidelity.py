"""How much of a frame each shipped encoder keeps, on 32,000 frames of seeds it never saw."""

import tempfile

import numpy as np
import torch

from moba_lanepush import load_dataset, load_encoder
from moba_lanepush.data.measures import held_out_frames, measure_amounts, measure_encoder
from moba_lanepush.data.writing import write_dataset
from moba_lanepush.encoder import shipped_frame_encoders
from moba_lanepush.models import load_model
from moba_lanepush.study.baselines import baseline_errors


def main() -> None:
    frames = held_out_frames()
    print(
        "| encoder | parameters | MSE, `scatter` | relative error, `scatter` "
        "| exact objects, `scatter` | exact objects, played | ONNX against torch |"
    )
    print("|---|" + "--:|" * 6)
    for name in shipped_frame_encoders():
        encoder, model = load_encoder(name), load_model(name)
        scatter, played = (measure_encoder(encoder, each) for each in frames.values())
        with torch.no_grad():
            parts = torch.from_numpy(frames["scatter"]).movedim(-1, 1).split(250)
            expected = torch.cat([model.encode(part) for part in parts]).numpy()
        gap = np.abs(encoder.encode(frames["scatter"]) - expected).max()
        print(
            f"| `{name}` | {sum(each.numel() for each in model.parameters()):,} "
            f"| {scatter.mse:.6f} | {scatter.relative_error:.2%} | {scatter.exact_objects:.2%} "
            f"| {played.exact_objects:.2%} | {gap:.0e} |"
        )
    with tempfile.TemporaryDirectory() as folder:
        errors = baseline_errors(load_dataset(write_dataset(folder, 400_000)), frames["scatter"])
    for name, mse in errors.items():
        print(f"| {name} | | {mse:.6f} | {mse / errors['mean frame']:.2%} | | | |")
    print("\n| encoder | health | creeps' health | level |\n|---|--:|--:|--:|")
    for name in shipped_frame_encoders():
        amounts = measure_amounts(load_encoder(name), frames["played"])
        print(f"| `{name}` | {' | '.join(f'{error:.2f}' for error in amounts)} |")


if __name__ == "__main__":
    main()

"""How much of a frame each shipped encoder keeps, on 32,000 frames of seeds it never saw."""

import numpy as np
import torch

from moba_lanepush import load_encoder
from moba_lanepush.data.feeds import write_varied_play
from moba_lanepush.data.measures import held_out_frames, measure_amounts, measure_encoder
from moba_lanepush.encoder import shipped_frame_encoders
from moba_lanepush.ids import HELD_OUT
from moba_lanepush.models import load_model
from moba_lanepush.tasks.seeds import FIRST_TEST_SEED


def main() -> None:
    frames, gaps = held_out_frames(), []
    frames["held out"] = np.empty_like(frames["played"])
    write_varied_play(frames["held out"], FIRST_TEST_SEED, HELD_OUT)
    print(
        f"| encoder | parameters | {' | '.join(frames)} | MSE | health | creeps' health | level |"
    )
    print("|---|" + "--:|" * 8)
    for name in shipped_frame_encoders():
        encoder, model = load_encoder(name), load_model(name)
        measures = [measure_encoder(encoder, each) for each in frames.values()]
        cells = [
            f"{sum(each.numel() for each in model.parameters()):,}",
            *(f"{each.exact_objects:.1%}" for each in measures),
            f"{measures[0].mse:.6f}",
            *(f"{error:.2f}" for error in measure_amounts(encoder, frames["played"])),
        ]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        with torch.no_grad():
            expected = model.embed(torch.from_numpy(some := frames["scatter"][:2000])).numpy()
        gaps.append(np.abs(encoder.encode(some) - expected).max())
    print(f"\nONNX Runtime's embeddings differ from torch's by at most {max(gaps):.0e}.")


if __name__ == "__main__":
    main()

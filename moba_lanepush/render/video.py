"""Writing pictures as a GIF or an MP4."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import imageio_ffmpeg

from moba_lanepush.render.pictures import Picture
from moba_lanepush.storage import PathLike, creating

# A palette for each picture lets ffmpeg stream, so memory does not grow with the video.
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_FORMATS: dict[str, dict[str, Any]] = {
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-vf", _PALETTE]},
    ".mp4": {"quality": 7},
}


def write_video(path: PathLike, pictures: Iterable[Picture], fps: float) -> None:
    """Write a new file, in the format that its name ends with."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(f"cannot write {path}: its name must end in {' or '.join(_FORMATS)}")
    with creating(path) as draft:
        writer = None
        try:
            for picture in pictures:
                if writer is None:
                    size = (picture.shape[1], picture.shape[0])
                    options = {"fps": fps, "ffmpeg_log_level": "error", **_FORMATS[suffix]}
                    writer = imageio_ffmpeg.write_frames(draft, size, **options)
                    writer.send(None)
                writer.send(picture)
        finally:
            if writer is not None:
                writer.close()

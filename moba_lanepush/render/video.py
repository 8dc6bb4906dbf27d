"""Writing pictures as a GIF or an MP4, and one as a PNG."""

import itertools
import subprocess
from collections.abc import Iterable
from pathlib import Path

import imageio_ffmpeg

from moba_lanepush.engine.vocabulary import RENDER_FPS
from moba_lanepush.render.pictures import Picture
from moba_lanepush.storage import PathLike, creating

# A palette for each picture lets ffmpeg stream, so memory does not grow with the video.
_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_FORMATS = {
    ".gif": f"-vf {_PALETTE}",
    ".mp4": "-vcodec libx264 -pix_fmt yuv420p -crf 15",
    ".png": "-frames:v 1 -update 1",
}


def write_video(path: PathLike, pictures: Iterable[Picture], fps: float = RENDER_FPS) -> None:
    """Write a new file, in the format that its name ends with."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(_FORMATS)}")
    with creating(path) as draft:
        if (first := next(rest := iter(pictures), None)) is None:
            raise ValueError(f"there are no pictures to write to {path}")
        source = f"-f rawvideo -pix_fmt rgb24 -s {first.shape[1]}x{first.shape[0]} -r {fps} -i -"
        options = f"-v error -xerror {source} {_FORMATS[suffix]}".split()
        # imageio's own writer ignores a failure at the end, and would pass half a file for whole.
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *options, str(draft)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin is not None
            for picture in itertools.chain([first], rest):
                if picture.shape != (*first.shape[:2], 3) or picture.dtype != "uint8":
                    raise ValueError("a video's pictures are uint8 arrays of one shape, (H, W, 3)")
                try:
                    ffmpeg.stdin.write(picture.tobytes())
                except OSError:  # ffmpeg has died, and says why below
                    break
            complaint = ffmpeg.communicate()[1].decode(errors="replace")
        if ffmpeg.returncode or complaint:
            raise OSError(f"ffmpeg could not write {path} (status {ffmpeg.returncode}) {complaint}")

"""pygame rendering. Nothing here initialises the mixer, and only a window needs a display."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

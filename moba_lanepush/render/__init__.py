"""pygame rendering. Nothing here initialises the mixer, and only a window needs a display."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
# SDL would otherwise swallow the signal that ends a process.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

"""A window that shows pictures. Several can be open, and closing one leaves the others."""

import weakref

import pygame

from moba_lanepush.render.pictures import Picture

ESCAPE = "escape"
_SCREENLESS_DRIVERS = ("offscreen", "dummy")
_windows: "weakref.WeakSet[Window]" = weakref.WeakSet()


def require_screen(remedy: str) -> None:
    """Refuse to go on where SDL has silently chosen a driver that shows nothing."""
    pygame.display.init()
    if (driver := pygame.display.get_driver()) in _SCREENLESS_DRIVERS:
        raise OSError(f"there is no display to open a window on (SDL chose {driver!r}); {remedy}")


def repeat_held_keys() -> None:
    """Let a held key count again and again."""
    pygame.key.set_repeat(300, 150)


def _deliver_events() -> None:
    """pygame has one queue, so whoever reads it passes each event to its own window."""
    for event in pygame.event.get():
        for window in list(_windows):
            is_ours = window.native is not None and getattr(event, "window", None) is window.native
            if event.type == pygame.QUIT or (is_ours and event.type == pygame.WINDOWCLOSE):
                window.close()
            elif is_ours and event.type == pygame.KEYDOWN:
                window.pressed.append(pygame.key.name(event.key))


def _forget_windows() -> None:
    """Somebody has quit pygame, as Gymnasium's envs do when closed. Each window opens again."""
    for window in _windows:
        window.native = None


class Window:
    """Opens at its first picture, and stays shut once closed."""

    def __init__(self) -> None:
        self.is_open = True
        self.native: pygame.Window | None = None
        self.pressed: list[str] = []
        self._clock = pygame.time.Clock()

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def show(self, picture: Picture, fps: float) -> None:
        """Show a picture, at most `fps` a second; `pressed` then holds the keys since the last."""
        size = (picture.shape[1], picture.shape[0])
        if self.native is None or not pygame.display.get_init():
            if not getattr(pygame, "IS_CE", False):
                raise ImportError(
                    "a window needs pygame-ce, which classic pygame has overwritten; run "
                    "pip uninstall pygame, and then pip install --force-reinstall pygame-ce"
                )
            pygame.display.init()
            self.native = pygame.Window("LanePush", size)
            pygame.register_quit(_forget_windows)
            _windows.add(self)
        self._clock.tick(fps)
        self.native.get_surface().blit(pygame.image.frombuffer(picture.data, size, "RGB"))
        self.native.flip()
        self.pressed = []
        _deliver_events()

    def close(self) -> None:
        """Close this window only: `pygame.quit()` would break every other."""
        self.is_open = False
        if self.native is not None:
            _windows.discard(self)
            self.native.destroy()
            self.native = None

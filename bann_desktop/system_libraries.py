"""The Linux libraries that Qt needs and pip cannot install. Without one, Qt aborts with a riddle, so we look first.

The set-up scripts import this before anything is installed, so it uses the standard library only.
"""

import ctypes
import os
import sys

# Each library, and its package on Debian and Ubuntu.
FOR_DRAWING = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libX11.so.6": "libx11-6",
    "libxkbcommon.so.0": "libxkbcommon0",
}
FOR_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def library_problem(wanted: dict[str, str] = FOR_DRAWING) -> str | None:
    """Which packages to install, if any of `wanted` is missing."""
    missing = [library for library in wanted if not _loads(library)] if sys.platform == "linux" else []
    if not missing:
        return None
    return (
        f"Qt needs system libraries that are missing: {', '.join(missing)}. "
        f"On Debian or Ubuntu, install them with: sudo apt-get install {' '.join(wanted[one] for one in missing)}"
    )


def window_problem() -> str | None:
    """Why no window can open here, if none can."""
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if sys.platform != "linux" or platform != "xcb":
        return library_problem()
    if not os.environ.get("DISPLAY"):
        return "There is no display to open a window on. Run this from a desktop, or use the bann command."
    return library_problem(FOR_DRAWING | FOR_X11)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True

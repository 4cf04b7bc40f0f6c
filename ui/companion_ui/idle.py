"""How long the keyboard and mouse have been still. It asks the system for that one number, and sees nothing else."""

import ctypes
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache


def idle_minutes() -> float | None:
    """None where the system does not say. It may start a process, so it is not for Qt's thread."""
    with suppress(OSError, AttributeError, subprocess.SubprocessError):
        if sys.platform == "win32":
            info = (ctypes.c_uint * 2)(8, 0)
            ctypes.windll.user32.GetLastInputInfo(info)
            return ((ctypes.windll.kernel32.GetTickCount() - info[1]) & 0xFFFFFFFF) / 60_000  # it wraps in 49 days
        if sys.platform == "darwin":
            return _number(["ioreg", "-c", "IOHIDSystem", "-d", "4"], r'"HIDIdleTime" = (\d+)', 60e9)
        if os.environ.get("WAYLAND_DISPLAY"):
            return _wayland()
        return _x11() if os.environ.get("DISPLAY") else None
    return None


def _wayland() -> float | None:
    """GNOME gives the time. KDE says only whether the screen is locked, and until it is the user counts as present."""
    monitor, saver = "org.gnome.Mutter.IdleMonitor", "org.freedesktop.ScreenSaver"
    call = ["gdbus", "call", "-e", "-d", monitor, "-o", "/org/gnome/Mutter/IdleMonitor/Core"]
    if (minutes := _number([*call, "-m", f"{monitor}.GetIdletime"], r"uint64 (\d+)", 60e3)) is not None:
        return minutes
    call = ["gdbus", "call", "-e", "-d", saver, "-o", "/ScreenSaver", "-m", f"{saver}.GetActive"]
    return 0 if "false" in subprocess.run(call, capture_output=True, text=True, timeout=5).stdout else None


def _number(command: list[str], pattern: str, per_minute: float) -> float | None:
    found = re.search(pattern, subprocess.run(command, capture_output=True, text=True, timeout=5).stdout)
    return int(found[1]) / per_minute if found else None


@cache
def _libraries() -> tuple[ctypes.CDLL, ctypes.CDLL]:
    x11, saver = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXss.so.1")
    x11.XOpenDisplay.restype, x11.XDefaultRootWindow.restype = ctypes.c_void_p, ctypes.c_ulong
    return x11, saver


def _x11() -> float | None:
    class Info(ctypes.Structure):
        _fields_ = (
            *(("window", ctypes.c_ulong), ("state", ctypes.c_int), ("kind", ctypes.c_int)),
            *(("until", ctypes.c_ulong), ("idle", ctypes.c_ulong), ("mask", ctypes.c_ulong)),
        )

    (x11, saver), info = _libraries(), Info()
    if not (display := ctypes.c_void_p(x11.XOpenDisplay(None))):
        return None
    try:
        root = ctypes.c_ulong(x11.XDefaultRootWindow(display))
        return info.idle / 60_000 if saver.XScreenSaverQueryInfo(display, root, ctypes.byref(info)) else None
    finally:
        x11.XCloseDisplay(display)

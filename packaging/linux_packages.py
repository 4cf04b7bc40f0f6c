"""What a Linux desktop needs from its distribution."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import platform
import shutil
import sys

from running import run, tell

# What Qt loads, and the Debian package of each.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
# For other distributions: the command, then its packages for Qt's libraries, a compiler and the browser.
OTHER_MANAGERS = {
    "dnf": (
        "dnf install -y",
        "qt6-qtbase-gui xcb-util-cursor libXScrnSaver libnotify portaudio",
        "gcc-c++",
        "chromium",
    ),
    "pacman": (
        "pacman -S --needed --noconfirm",
        "qt6-base xcb-util-cursor libxss libnotify portaudio",
        "base-devel",
        "chromium",
    ),
    "zypper": (
        "zypper install -y",
        "libQt6Gui6 libxcb-cursor0 libXss1 libnotify-tools libportaudio2",
        "gcc-c++",
        "chromium",
    ),
}


def loadable(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def system_command() -> str:
    """The one line that installs what this Linux system lacks; empty if it lacks nothing."""
    libraries = [package for library, package in QT_LIBRARIES.items() if not loadable(library)]
    if not importlib.util.find_spec("ensurepip"):
        libraries.append("python{}.{}-venv".format(*sys.version_info))
    if has_display():  # for noticing that the user is away, for talking aloud, and for notifications
        libraries += [] if loadable("libXss.so.1") else ["libxss1"]
        libraries += [] if loadable("libportaudio.so.2") else ["libportaudio2"]
        libraries += [] if shutil.which("notify-send") else ["libnotify-bin"]
    lacking = (bool(libraries), not shutil.which("c++"), not any(map(shutil.which, BROWSERS)))
    if not any(lacking):
        return ""
    browser = "chromium-browser" if "Ubuntu" in platform.version() else "chromium"
    debian = ("apt-get install -y --no-install-recommends", " ".join(libraries), "build-essential", browser)
    command, *packages = next((row for tool, row in OTHER_MANAGERS.items() if shutil.which(tool)), debian)
    return " ".join([command, *(names for names, lacks in zip(packages, lacking, strict=True) if lacks)])


def install_system_packages() -> None:
    if sys.platform != "linux" or not (line := system_command()):
        return
    command = line.split()
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if shutil.which(command[0]) and (not as_root or shutil.which("sudo")):
        if command[0] == "apt-get":
            run([*as_root, "apt-get", "update"])
        if run([*as_root, *command], DEBIAN_FRONTEND="noninteractive"):
            return
    tell(f"    Some system packages are missing. To install them, run:\n\n    sudo {line}\n")

"""Each system's commands, from nothing to the verdict of `benchcatalog check`."""

from typing import NamedTuple

UVX = "uvx --python 3.11 --from"


class Steps(NamedTuple):
    system: str
    advice: str
    installs: tuple[str, ...]
    # Installs the package apart from all else, and runs it.
    runner: str
    example_folder: str


STEPS = [
    Steps(
        "Windows",
        "Use PowerShell or cmd, and open a new window for the last command.",
        ("winget install fio.fio", "winget install astral-sh.uv"),
        UVX,
        "E:\\",
    ),
    Steps("macOS", "This needs Homebrew.", ("brew install fio uv",), UVX, "/Volumes/MyDrive"),
    Steps(
        "Linux",
        "This is for Debian 12, Ubuntu 24.04 and later.",
        ("sudo apt install fio pipx",),
        "pipx run --spec",
        "/mnt/data",
    ),
]

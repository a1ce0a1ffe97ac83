"""What Linux and macOS do alike."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def flocked(folder: Path) -> Iterator[int | None]:
    """Its descriptor, or None if it is in use or gone."""
    with ExitStack() as stack:
        try:
            fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            stack.callback(os.close, fd)
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            folder.lstat()
        except (BlockingIOError, FileNotFoundError):
            yield None
        else:
            yield fd


@contextmanager
def removed_afterwards(folder: Path, *patterns: str) -> Iterator[None]:
    files = " ".join(f'"$1"/{pattern}' for pattern in patterns)
    with waiting_shell(f'read -r _; command -p rm -f -- {files}; command -p rmdir -- "$1"', folder):
        yield


def waiting_shell(script: str, argument: object) -> subprocess.Popen[bytes]:
    """Its input closes when this process ends: at a `kill -9` or a closed window too."""
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "tidy", str(argument)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


def interrupt(process: subprocess.Popen[bytes]) -> None:
    process.terminate()

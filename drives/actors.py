"""Who is changing the catalog: a maintainer, a test host, a command or the site itself."""

import getpass
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# What is done in this name is not recorded.
NOBODY = ""
SITES_OWN_COMMANDS = {"serve", "analyser", "scheduler"}

_current: ContextVar[Callable[[], str] | None] = ContextVar("actor", default=None)
_command = ""


def note_command(name: str) -> None:
    """For all threads of this process, and for its children."""
    global _command
    _command = name


@contextmanager
def acting_as(who: str | Callable[[], str]) -> Iterator[None]:
    token = _current.set(who if callable(who) else lambda: who)
    try:
        yield
    finally:
        _current.reset(token)


def actor() -> str:
    if current := _current.get():
        return current()
    if _command in SITES_OWN_COMMANDS:
        return "The site"
    return f"{_login_name()} ({_command})" if _command else "A command"


def _login_name() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "Someone"

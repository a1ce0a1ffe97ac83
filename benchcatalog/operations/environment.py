"""Reading settings from the environment, strictly enough that a typo is an error."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()


def data_dir() -> Path:
    return Path(os.environ.get("BENCHCATALOG_DATA_DIR") or "data").expanduser().resolve()


def flag(name: str) -> bool:
    # django-environ would read a mistyped "ture" as False, and turn a protection off.
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", "0", "false", "no", "off", "1", "true", "yes", "on"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {text!r}")
    return text in ("1", "true", "yes", "on")


def whole_number(name: str, default: int, least: int = 1) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} up, not {text!r}")
    return int(text)


def service_url(name: str, *schemes: str) -> str:
    """Empty if unset. An error never repeats the URL, which holds a password."""
    if not (text := os.environ.get(name, "")):
        return ""
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in schemes and url.port != 0 and "@" not in url.path + url.fragment:
            return text
    raise ImproperlyConfigured(
        f"{name} must look like {schemes[0]}://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any punctuation in the password percent-encoded"
    )


def stored_secret(path: Path) -> str:
    """Made on first use. Linking a finished file lets processes that start together agree."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text()

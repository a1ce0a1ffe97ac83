"""The key in a check's address. Whoever has it may see and delete the check, so none is kept."""

import hashlib
import logging
import re
import secrets

from django.utils.crypto import salted_hmac

KEY_PATTERN = "[0-9a-f]{32}"
# An invitation's key must stay out of the log too.
KEY_IN_ADDRESS = re.compile(rf"(/checks?/|/setup/\?key=)(?:{KEY_PATTERN})+")


def new_key() -> str:
    return secrets.token_hex(16)


def key_for(form_key: str, contents_digest: str) -> str:
    """The same for both requests of a double click, which would else leave a check unreachable."""
    if not re.fullmatch(KEY_PATTERN, form_key):
        return new_key()
    return salted_hmac("check", form_key + contents_digest, algorithm="sha256").hexdigest()[:32]


def key_digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class HideKeys(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = KEY_IN_ADDRESS.sub(r"\1KEY", record.getMessage()), None
        return True

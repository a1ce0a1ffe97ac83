"""Making maintainers and their tokens. There is no default password."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.core import signing
from knox.models import AuthToken

SETUP_LINK_SECONDS = 86_400
SETUP_SALT = "first maintainer"


def ensure_maintainer(name: str) -> User:
    User.username_validator(name)
    rights = {"is_staff": True, "is_superuser": True}
    return User.objects.update_or_create(
        username=name, defaults=rights, create_defaults=rights | {"password": make_password(None)}
    )[0]


def issue_token(user: User) -> str:
    return str(AuthToken.objects.create(user)[1])


def nobody_can_log_in() -> bool:
    maintainers = User.objects.filter(is_staff=True)
    return not maintainers.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists()


def setup_path() -> str:
    # Spelled out, because reverse() would load every view into the process that only supervises.
    return f"/manage/setup/?key={signing.dumps('', salt=SETUP_SALT)}"


def opens_setup(key: str) -> bool:
    """The link works for a day, and only until someone has a password."""
    return is_setup_key(key) and nobody_can_log_in()


def is_setup_key(key: str) -> bool:
    try:
        signing.loads(key, salt=SETUP_SALT, max_age=SETUP_LINK_SECONDS)
    except signing.BadSignature:
        return False
    return True

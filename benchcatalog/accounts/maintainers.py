"""Making and removing maintainers, and their tokens. There is no default password.

A maintainer is an active user with `is_staff`, and may do everything to the catalog. An owner has
`is_superuser` too, and also invites and removes maintainers.
"""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from knox.models import AuthToken

from benchcatalog.accounts.models import Invitation, InvitationQuerySet
from drives.locks import lock_table

SETUP_LINK_SECONDS = 86_400
INVITATION_LIFETIME = timedelta(days=7)


def maintainers() -> QuerySet[User]:
    return User.objects.filter(is_staff=True, is_active=True).order_by("username")


def ensure_maintainer(name: str) -> User:
    """For whoever has the site's shell, and so a new one is an owner."""
    User.username_validator(name)
    was_removed = User.objects.filter(username=name, is_active=False, is_superuser=False).exists()
    return maintainers().filter(username=name).first() or _admit(name, as_owner=not was_removed)


def _admit(name: str, *, as_owner: bool) -> User:
    rights = {"is_active": True, "is_staff": True, "is_superuser": as_owner}
    return User.objects.update_or_create(
        username=name, defaults=rights, create_defaults=rights | {"password": make_password(None)}
    )[0]


def issue_token(user: User) -> str:
    return str(AuthToken.objects.create(user)[1])


def nobody_can_log_in() -> bool:
    return not maintainers().exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists()


def setup_path() -> str:
    key = secrets.token_hex(32)
    lifetime = timedelta(seconds=SETUP_LINK_SECONDS)
    Invitation.objects.issue(key, lifetime, guest="the first maintainer", as_owner=True)
    return f"{reverse('setup')}?key={key}"


def _setup_links() -> InvitationQuerySet:
    return Invitation.objects.filter(invited_by="")


def opens_setup(key: str) -> bool:
    """The link works once, for a day, and only until someone has a password."""
    return _setup_links().with_key(key).open().exists() and nobody_can_log_in()


def open_invitation(key: str) -> Invitation | None:
    found = Invitation.objects.with_key(key).open().first()
    return found if found and (found.invited_by or opens_setup(key)) else None


@transaction.atomic
def accept_invitation(key: str, name: str, password: str) -> None:
    """Does nothing if the link has just been used, as by the first of two clicks."""
    lock_table(User)
    if not (invitation := open_invitation(key)):
        return
    if invitation.invited_by and maintainers().filter(username__iexact=name).exists():
        raise ValidationError({"username": "A maintainer already has this name."})
    if not maintainers().filter(username=name).exists():
        # The name may be a removed maintainer's, or that of an account without rights.
        AuthToken.objects.filter(user__username=name).delete()
    user = _admit(name, as_owner=invitation.as_owner)
    user.set_password(password)
    user.save()
    Invitation.objects.filter(pk=invitation.pk).update(used_by=name)
    _setup_links().revoke()


@transaction.atomic
def remove_maintainer(user: User, *, by: User) -> None:
    """Ends their logins, tokens and open invitations. What they did to the catalog stays."""
    # Two owners who remove each other take turns here, and the second is then no owner.
    lock_table(User)
    if user == by or not maintainers().filter(pk=by.pk, is_superuser=True).exists():
        raise PermissionDenied
    User.objects.filter(pk=user.pk).update(
        is_active=False, is_staff=False, is_superuser=False, password=make_password(None)
    )
    AuthToken.objects.filter(user=user).delete()
    Invitation.objects.filter(invited_by=user.username).revoke()

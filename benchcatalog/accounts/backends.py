"""The authentication backend that gives maintainers their rights in the admin."""

from typing import Any

from django.contrib.auth.backends import BaseBackend
from django.core.exceptions import PermissionDenied

# The admin's other apps hold accounts, tokens and logins, which are for owners.
CATALOG_APPS = ("drives", "runs")


class MaintainerBackend(BaseBackend):
    """In the admin too, every maintainer may edit the whole catalog, and nothing else.

    Django asks no backend about an owner.
    """

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        return self.has_module_perms(user_obj, perm.partition(".")[0])

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        if app_label not in CATALOG_APPS:
            # This overrules a permission given in the admin, which would be a way to become owner.
            raise PermissionDenied
        return bool(user_obj.is_active and user_obj.is_staff)

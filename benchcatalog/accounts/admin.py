"""The admin's list of users, held to the same rules as the Maintainers page."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

admin.site.unregister(User)


@admin.register(User)
class MaintainerAdmin(UserAdmin):  # type: ignore[type-arg]
    """Nobody can take their own access away, so someone always keeps it."""

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["is_active", "is_staff", "is_superuser"] if obj == request.user else []

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def user_change_password(
        self, request: HttpRequest, id: str, form_url: str = ""
    ) -> HttpResponse:
        if self.get_object(request, id) == request.user:
            return redirect("manage-password")  # The admin's form can switch a password off.
        return super().user_change_password(request, id, form_url)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.is_staff = True  # The site has no other use for an account.
        super().save_model(request, obj, form, change)

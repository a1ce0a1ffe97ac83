"""The pages for logging in, and for becoming a maintainer through a one-time link."""

from typing import Any

from django.contrib.auth import authenticate, login
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm, UsernameField
from django.contrib.auth.models import User
from django.contrib.auth.views import PasswordChangeView
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from benchcatalog.accounts.maintainers import accept_invitation, open_invitation
from benchcatalog.accounts.models import Invitation
from benchcatalog.web.errors import plain_error

PASSWORD_RULES = "At least 8 characters, and not a common one."
DEAD_LINK = "This link has been used, has expired or was revoked. Log in, or ask for a new one."


class LoginForm(AuthenticationForm):
    def confirm_login_allowed(self, user: Any) -> None:
        super().confirm_login_allowed(user)
        if not user.is_staff:
            raise ValidationError(
                "The password is right, but this account is not a maintainer's. "
                "Ask an owner of the site for an invitation."
            )


class FirstMaintainerForm(SetPasswordForm):  # type: ignore[type-arg]
    """An invited maintainer's too."""

    username = UsernameField(label="Name", max_length=150, validators=[User.username_validator])
    field_order = ["username"]

    def __init__(self, data: Any) -> None:
        super().__init__(User(), data)
        self.fields["new_password1"].label = "Password"
        self.fields["new_password1"].help_text = PASSWORD_RULES
        self.fields["new_password2"].label = "Password again"
        self.fields["new_password2"].help_text = ""


@never_cache
def setup(request: HttpRequest) -> HttpResponse:
    key = request.GET.get("key", "")
    form, invitation = FirstMaintainerForm(request.POST or None), open_invitation(key)
    if form.is_valid():
        name, password = form.cleaned_data["username"], form.cleaned_data["new_password1"]
        try:
            accept_invitation(key, name, password)
        except ValidationError as error:
            form.add_error(None, error)
        # The second request of a double click finds the maintainer made, and only logs in.
        if Invitation.objects.with_key(key).unexpired().filter(used_by=name).exists() and (
            user := authenticate(request, username=name, password=password)
        ):
            login(request, user)
            return redirect("manage")
    if not invitation or form.is_valid():
        return plain_error(request, 404, "not_found", DEAD_LINK)
    return render(request, "manage/setup.html", {"form": form, "invitation": invitation})


class PasswordView(SuccessMessageMixin, PasswordChangeView):  # type: ignore[type-arg]
    template_name = "manage/form.html"
    extra_context = {"title": "Change your password", "action": "Change password", "narrow": True}
    success_url = reverse_lazy("manage-maintainers")
    success_message = "Your password is changed, and your other logins have ended."

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        form.fields["new_password1"].help_text = PASSWORD_RULES
        return form

"""Logging in, the first maintainer, and API tokens."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth import login
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.db import transaction
from django.forms import CharField
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from knox.models import AuthToken

from benchcatalog.maintainers import ensure_maintainer, issue_token, opens_setup

maintainer_required = staff_member_required(login_url="login")


class FirstMaintainerForm(SetPasswordForm):  # type: ignore[type-arg]
    username = CharField(label="Name", max_length=150, validators=[User.username_validator])
    field_order = ["username"]

    def __init__(self, data: Any) -> None:
        super().__init__(User(), data)
        self.fields["new_password1"].label = "Password"
        self.fields["new_password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["new_password2"].label = "Password again"
        self.fields["new_password2"].help_text = ""


@never_cache
def setup(request: HttpRequest) -> HttpResponse:
    if not opens_setup(request.GET.get("key", "")):
        raise Http404
    form = FirstMaintainerForm(request.POST or None)
    if not form.is_valid():
        return render(request, "manage/setup.html", {"form": form})
    with transaction.atomic():
        form.user = ensure_maintainer(form.cleaned_data["username"])
        login(request, form.save(), "django.contrib.auth.backends.ModelBackend")
    return redirect("manage")


@maintainer_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    new_token = None
    if key := request.POST.get("revoke"):
        AuthToken.objects.filter(token_key=key).delete()
        messages.success(request, "The token is revoked.")
        return redirect("manage-tokens")
    if request.method == "POST":
        new_token = issue_token(cast(User, request.user))
    context = {
        "new_token": new_token,
        "tokens": AuthToken.objects.select_related("user").order_by("created"),
    }
    return render(request, "manage/tokens.html", context)

"""Test hosts and their queues."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from benchcatalog.pages.manage.access import maintainer_required
from benchcatalog.pages.manage.fields import DriveChoiceField
from runs.hosts import orders
from runs.models import Device, Host, Run
from runs.models.runs import OPEN_STATES
from runs.workloads.steps import DEFAULT_REST_SECONDS, MAX_DURATION_SECONDS, MAX_REST_SECONDS


class HostForm(forms.ModelForm[Host]):
    class Meta:
        model = Host
        fields = ["name"]


class OrderForm(forms.Form):
    device = forms.ModelChoiceField(Device.objects.none(), to_field_name="name", empty_label=None)
    drive = DriveChoiceField(label="Catalog drive", empty_label="Choose a drive")
    workload = forms.ChoiceField(choices=orders.ORDER_CHOICES)
    rest_seconds = forms.IntegerField(
        label="Rest, in seconds",
        min_value=0,
        max_value=MAX_REST_SECONDS,
        initial=DEFAULT_REST_SECONDS,
        help_text="Before each workload on a disk, so that its cache can empty.",
    )
    duration_seconds = forms.IntegerField(
        label="Timed jobs, in seconds",
        min_value=1,
        max_value=MAX_DURATION_SECONDS,
        required=False,
        help_text="Leave empty for the standard lengths.",
    )

    def __init__(self, host: Host, data: Any, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        devices = cast(forms.ModelChoiceField[Device], self.fields["device"])
        devices.queryset = host.devices.filter(offered=True)
        cast(DriveChoiceField, self.fields["drive"]).offer_newest(self["drive"].value())

    def clean(self) -> dict[str, Any]:
        order = super().clean() or {}
        if not self.errors:
            order["workloads"] = orders.workloads_in(order.pop("workload"))
            orders.check_order(order["device"], order["drive"], order["workloads"])
        return order


@maintainer_required
@never_cache
def host_list(request: HttpRequest) -> HttpResponse:
    form = HostForm(request.POST or None)
    if form.is_valid():
        return _show_new_token(request, form.save())
    hosts = Host.objects.filter(simulated=False).prefetch_related("devices")
    return render(request, "manage/hosts.html", {"form": form, "hosts": hosts})


@maintainer_required
@never_cache
def host_detail(request: HttpRequest, name: str) -> HttpResponse:
    host = get_object_or_404(Host, name=name)
    if "revoke" in request.POST:
        host.revoke_token()
        messages.success(request, "The host's token is revoked.")
        return redirect("manage-host", name)
    if request.method == "POST":
        return _show_new_token(request, host)
    return _host_page(request, host, OrderForm(host, None, initial=request.GET.dict()))


@maintainer_required
@never_cache
def queue(request: HttpRequest, name: str) -> HttpResponse:
    """The order is in the address. A GET shows what it will do, and only a POST does it."""
    host = get_object_or_404(Host, name=name)
    form = OrderForm(host, request.GET)
    if not form.is_valid():
        return _host_page(request, host, form)
    order, problems = form.cleaned_data, []
    if request.method == "POST":
        try:
            runs = orders.queue_runs(**order, confirm_erase=request.POST.get("confirm_erase", ""))
            return redirect(runs[0])
        except forms.ValidationError as error:
            problems = error.messages
    context = order | {
        "host": host,
        "title": dict(orders.ORDER_CHOICES)[request.GET["workload"]],
        "erases": orders.erases(order["device"], order["workloads"]),
        "estimate": orders.estimate_order(**order),
        "warnings": orders.mismatches(order["device"], order["drive"]),
        "problems": problems,
    }
    return render(request, "manage/queue.html", context)


def _host_page(request: HttpRequest, host: Host, form: OrderForm) -> HttpResponse:
    context = {
        "host": host,
        "form": form,
        "devices": host.devices.filter(offered=True),
        "runs": Run.objects.listed().filter(host=host, state__in=OPEN_STATES).order_by("id"),
    }
    return render(request, "manage/host.html", context)


def _show_new_token(request: HttpRequest, host: Host) -> HttpResponse:
    context = {"host": host, "token": host.issue_token(), "server": request.build_absolute_uri("/")}
    return render(request, "manage/host_token.html", context)

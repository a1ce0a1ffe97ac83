"""The pages of test hosts and their queues."""

import math
import re
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache

from benchcatalog.manage import host_tokens
from benchcatalog.manage.order_form import OrderForm
from benchcatalog.manage.run_actions import LOGGED_OUT
from benchcatalog.web.permissions import maintainer_required
from runs.hosts import orders, resuming, review
from runs.hosts.placed import PlacedOrder, orders_of
from runs.models import Host, Run, State
from runs.models.runs import HOLDING_STATES, OPEN_STATES
from runs.workloads.definitions import WORKLOADS
from runs.workloads.estimates import Estimate


class HostForm(forms.ModelForm[Host]):
    class Meta:
        model = Host
        fields = ["name"]


@maintainer_required
@never_cache
def host_list(request: HttpRequest) -> HttpResponse:
    form = HostForm(request.POST or None)
    if form.is_valid():
        return host_tokens.issue_and_show(request, form.save())
    if request.method == "POST" and (repeat := host_tokens.show_again(request)):
        return repeat
    context = {
        "form": form,
        "hosts": Host.objects.filter(simulated=False).prefetch_related("devices"),
        "form_key": host_tokens.new_form_key(),
    }
    return render(request, "manage/hosts.html", context)


@maintainer_required
@never_cache
def host_detail(request: HttpRequest, name: str) -> HttpResponse:
    host = get_object_or_404(Host, name=name)
    if request.method == "POST":
        return redirect("manage-host-token", name)
    return _host_page(request, host, OrderForm(host, None, initial=request.GET.dict()))


@maintainer_required
@never_cache
def queue(request: HttpRequest, name: str) -> HttpResponse:
    """The order is in the address. A GET shows what it will do, and only a POST does it."""
    host = get_object_or_404(Host, name=name)
    form = OrderForm(host, request.GET)
    if not form.is_valid():
        return _host_page(request, host, form)
    order, problems = orders.Order(**form.cleaned_data), []
    if request.method == "POST":
        try:
            return redirect(_place_once(request, order))
        except forms.ValidationError as error:
            problems = error.messages
    title = dict(orders.ORDER_CHOICES)[request.GET["workload"]]
    context = {"host": host, "title": title, "problems": problems} | _review(order)
    return render(request, "manage/queue.html", context)


def _place_once(request: HttpRequest, order: orders.Order) -> Run:
    """Each review page has a key of its own, which a double click or a reload sends again."""
    key = request.POST.get("order_key", "")
    if key and not re.fullmatch(orders.ORDER_KEY_PATTERN, key):
        raise forms.ValidationError("The form was damaged, so nothing was queued.")
    try:
        runs, is_new = orders.place(
            order, request.POST.get("confirm_erase", ""), key, unless_open=True
        )
    except orders.KeyReusedError:
        runs, is_new = orders.runs_with_key(order.device.host, key), False
    if not is_new:
        messages.info(request, "This order was already placed, so it was not queued again.")
    return next((run for run in runs if run.is_open), runs[0])


def _review(order: orders.Order) -> dict[str, Any]:
    device = order.device
    steps = [
        {
            "title": WORKLOADS[name].title,
            "erases": orders.erases(device, [name]),
            "pause_seconds": order.pauses_for(name),
            "estimate": _rough_estimate(replace(order, workloads=[name])),
        }
        for name in order.workloads
    ]
    return {
        "device": device,
        "drive": order.drive,
        "steps": steps,
        "erases": orders.erases(device, order.workloads),
        "estimate": (estimate := _rough_estimate(order)),
        "drive_writes": estimate.written_bytes / order.drive.capacity_bytes,
        "warnings": review.mismatches(device, order.drive),
        "twin": orders.open_twin(order),
        "ahead_count": device.host.runs.in_states(State.QUEUED, *HOLDING_STATES).count(),
        "order_key": orders.new_order_key(),
    }


def _rough_estimate(order: orders.Order) -> Estimate:
    estimate = review.estimate_order(**vars(order))
    return replace(estimate, seconds=math.ceil(estimate.seconds))


@maintainer_required
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    """Fills in the order form as the run was ordered, but never with another disk."""
    run = get_object_or_404(Run.objects.exclude(device=None), pk=pk)
    order = {
        "device": str(run.device),
        "drive": run.drive.slug,
        "workload": run.workload,
        "rest_seconds": str(run.ordered_rest_seconds),
        "duration_seconds": str(run.duration_seconds or ""),
        "pause_seconds": ", ".join(map(str, run.pause_seconds or [])),
    }
    host_page = reverse("manage-host", args=[run.host])
    if gone := orders.disk_gone(run):
        messages.warning(request, f"{gone} Choose the device that holds {run.drive}.")
        return redirect(f"{host_page}?{urlencode(order | {'device': ''})}")
    return redirect(f"{host_page}?{urlencode(order)}#order")


@maintainer_required
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    """Orders the rest of this run's suite. The button names the disk, and so confirms an erase."""
    run = get_object_or_404(Run.objects.exclude(device=None), pk=pk)
    if request.method != "POST":
        messages.warning(request, LOGGED_OUT)
        return redirect(run)
    try:
        runs, is_new = resuming.resume(run, request.POST.get("confirm_erase", ""))
    except resuming.NothingLeftError as error:
        messages.info(request, f"{error} Nothing was queued.")
        return redirect(run)
    except forms.ValidationError as error:
        unconfirmed = "confirm_erase" in error.message_dict
        why = "The erase was not confirmed." if unconfirmed else " ".join(error.messages)
        messages.error(request, f"{why} Nothing was queued.")
        return redirect(run)
    said = "The rest is queued." if is_new else "The rest was already ordered."
    messages.info(request, said)
    return redirect(next((each for each in runs if each.is_open), runs[0]))


def _stopped_suite(host: Host) -> list[PlacedOrder]:
    """The host's newest order, if it is a suite that has left something undone."""
    # By its devices, or every uploaded run of the host would be read on the way.
    last_ordered = Run.objects.filter(device__host=host).values("pk")[:1]
    newest = orders_of(Run.objects.listed().filter(pk__in=last_ordered))
    return [order for order in newest if len(order.runs) > 1 and resuming.rest_of(order)]


def _host_page(request: HttpRequest, host: Host, form: OrderForm) -> HttpResponse:
    context = {
        "host": host,
        "form": form,
        "devices": host.devices.filter(offered=True),
        "orders": orders_of(host.runs.listed().in_states(*OPEN_STATES).exclude(device=None)),
        "stopped": _stopped_suite(host),
    }
    return render(request, "manage/host.html", context)

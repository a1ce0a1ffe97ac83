"""The pages for a drive's prices, and for the exchange rates that make prices comparable."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse

from benchcatalog.web.forms import is_own_path
from benchcatalog.web.permissions import maintainer_required
from benchcatalog.web.rendering import page_of
from drives.forms import ExchangeRateForm, PriceForm
from drives.locks import lock_table
from drives.models import Drive, ExchangeRate, Price, site_currency
from drives.offers import current_rates, offers_among
from runs.models import Standing
from runs.rankings.standings import lock_drives


class PricePageForm(PriceForm):
    class Meta(PriceForm.Meta):
        widgets = {"date": forms.DateInput({"type": "date"})}
        help_texts = {"source": "The shop's name, its web address, or both."}


@maintainer_required
def add_price(request: HttpRequest, slug: str) -> HttpResponse:
    drive = get_object_or_404(Drive, slug=slug)
    form = PricePageForm(request.POST or None, instance=Price(drive=drive))
    if form.is_valid():
        form.save()
        messages.success(request, "The price is added.")
        return redirect(drive)
    prices = list(drive.prices.all())
    context = {
        "form": form,
        "drive": drive,
        "title": f"Add a price for {drive}",
        "action": "Add price",
        "cancel_url": drive.get_absolute_url(),
        "page": page_of(request, prices),
        "offered": [offer.price for offer in offers_among(prices, current_rates())],
    }
    return render(request, "manage/prices.html", context)


def _locked_price(request: HttpRequest, slug: str, pk: int) -> Price | None:
    """Locks its drive until the transaction ends. If the price is gone, the next page says so."""
    drive = get_object_or_404(Drive, slug=slug)
    lock_drives([drive.pk])
    if not (price := drive.prices.filter(pk=pk).first()):
        messages.info(request, "That price has been deleted or moved.")
    return price


@maintainer_required
def edit_price(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    list_url = reverse("manage-price", args=[slug])
    with transaction.atomic():
        if not (price := _locked_price(request, slug, pk)):
            return redirect(list_url)
        form = PricePageForm(request.POST or None, instance=price)
        if form.is_valid():
            form.save()
            messages.success(request, "The price is corrected.")
            return redirect(list_url)
    context = {
        "form": form,
        "title": f"Correct a price of {price.drive}",
        "intro": "This is for mistakes. When a shop changes its price, add the new one instead.",
        "action": "Save",
        "cancel_url": list_url,
        "delete_link": (reverse("manage-delete-price", args=[slug, pk]), "Delete this price"),
    }
    return render(request, "manage/form.html", context)


@maintainer_required
def delete_price(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    """A GET asks, and a POST deletes."""
    list_url = reverse("manage-price", args=[slug])
    with transaction.atomic():
        if not (price := _locked_price(request, slug, pk)):
            return redirect(list_url)
        if request.method == "POST":
            price.delete()
            messages.success(request, f"The price {price} is deleted.")
            return redirect(list_url)
    context = {
        "title": f"Delete a price of {price.drive}?",
        "intro": f"It is {price}. This cannot be undone.",
        "action": "Delete",
        "cancel_url": list_url,
    }
    return render(request, "manage/form.html", context)


class RatePageForm(ExchangeRateForm):
    class Meta:
        model = ExchangeRate
        fields = ["currency", "rate", "date"]
        widgets = {"date": forms.DateInput({"type": "date"})}
        help_texts = {"currency": "Its code, such as USD."}


@maintainer_required
def rate_list(request: HttpRequest) -> HttpResponse:
    """One form sets a currency's rate, whether or not it has one."""
    rates = ExchangeRate.objects.filter(base=site_currency())
    form = RatePageForm(initial={"currency": request.GET.get("currency", "")})
    if request.method == "POST":
        typed = request.POST.get("currency", "")
        with transaction.atomic():
            lock_table(ExchangeRate)
            stored = rates.filter(currency=typed.replace("\0", "").strip().upper())
            # Without the hidden inputs of an edit form, as this was shown as an empty one.
            sent = {name: request.POST.get(name) for name in RatePageForm.Meta.fields}
            form = RatePageForm(sent, instance=stored.first())
            if form.is_valid():
                messages.success(request, f"From now on, {form.save()}.")
                came_from = request.GET.get("next", "")
                return redirect(came_from if is_own_path(came_from) else "manage-rates")
    context = {"form": form, "rates": rates, "base": site_currency()}
    return render(request, "manage/rates.html", context)


@maintainer_required
def delete_rate(request: HttpRequest, currency: str) -> HttpResponse:
    """A GET asks, and a POST deletes."""
    with transaction.atomic():
        rates = ExchangeRate.objects.select_for_update().filter(base=site_currency())
        if not (rate := rates.filter(currency=currency).first()):
            messages.info(request, f"{currency} has no rate now.")
            return redirect("manage-rates")
        if request.method == "POST":
            rate.delete()
            messages.success(request, f"The rate {rate} is deleted.")
            return redirect("manage-rates")
    count = Standing.objects.filter(price__currency=currency).count()
    context = {
        "title": f"Delete the rate for {currency}?",
        "intro": f"Without “{rate}”, prices in {currency} will no longer be ranked. "
        f"{count} drive{pluralize(count, ' is,s are')} ranked by such a price now.",
        "action": "Delete",
        "cancel_url": reverse("manage-rates"),
    }
    return render(request, "manage/form.html", context)

"""The exchange rates that make prices comparable."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from benchcatalog.pages.manage.access import maintainer_required
from benchcatalog.pages.manage.returning import is_own_path
from drives.forms import ExchangeRateForm
from drives.locks import lock_table
from drives.models import ExchangeRate, site_currency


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
        typed = request.POST.get("delete") or request.POST.get("currency", "")
        with transaction.atomic():
            lock_table(ExchangeRate)
            stored = rates.filter(currency=typed.replace("\0", "").strip().upper())
            if "delete" in request.POST:
                stored.delete()
                messages.success(request, "The rate is deleted.")
                return redirect("manage-rates")
            # Without the hidden inputs of an edit form, as this was shown as an empty one.
            sent = {name: request.POST.get(name) for name in RatePageForm.Meta.fields}
            form = RatePageForm(sent, instance=stored.first())
            if form.is_valid():
                messages.success(request, f"From now on, {form.save()}.")
                came_from = request.GET.get("next", "")
                return redirect(came_from if is_own_path(came_from) else "manage-rates")
    context = {"form": form, "rates": rates, "base": site_currency()}
    return render(request, "manage/rates.html", context)

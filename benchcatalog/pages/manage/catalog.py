"""Drives and prices: the spreadsheet with its preview, and adding one price.

The views import the spreadsheet code themselves: it is seldom used, and openpyxl takes 10 MB.
"""

from base64 import b64decode, b64encode
from hashlib import sha256

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchcatalog.pages.manage.access import maintainer_required
from drives.forms import PriceForm
from drives.models import Drive, Price

PREVIEWED = "previewed spreadsheet"
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@maintainer_required
def add_price(request: HttpRequest, slug: str) -> HttpResponse:
    drive = get_object_or_404(Drive, slug=slug)
    form = PriceForm(request.POST or None, instance=Price(drive=drive))
    form.fields["date"].widget = forms.DateInput({"type": "date"})
    if form.is_valid():
        form.save()
        messages.success(request, "The price is added.")
        return redirect(drive)
    context = {"form": form, "title": f"Add a price for {drive}", "action": "Add price"}
    return render(request, "manage/form.html", context)


@maintainer_required
def spreadsheet(request: HttpRequest) -> HttpResponse:
    from drives.spreadsheet import importer

    context: dict[str, object] = {}
    try:
        if upload := request.FILES.get("file"):
            context = _preview(
                request, upload.file.read(importer.MAX_FILE_BYTES + 1) if upload.file else b""
            )
        elif digest := request.POST.get("previewed"):
            content = b64decode(request.session.pop(PREVIEWED, ""))
            # Another tab may have previewed another file since.
            if sha256(content).hexdigest() != digest:
                raise importer.SpreadsheetError(
                    "That preview is out of date. Choose the file again."
                )
            messages.success(
                request, importer.summarise(importer.import_drives(content, save=True))
            )
            return redirect("drives")
    except importer.SpreadsheetError as error:
        context = {"problems": error.problems}
    return render(request, "manage/spreadsheet.html", context)


def _preview(request: HttpRequest, content: bytes) -> dict[str, object]:
    from drives.spreadsheet import importer

    results = importer.import_drives(content, save=False)
    request.session[PREVIEWED] = b64encode(content).decode()
    return {
        "results": results,
        "summary": importer.summarise(results),
        "digest": sha256(content).hexdigest(),
    }


@maintainer_required
def export(request: HttpRequest, ending: str) -> HttpResponse:
    from drives.spreadsheet import exporter

    content = exporter.export_xlsx() if ending == "xlsx" else exporter.export_csv()
    content_type = XLSX_TYPE if ending == "xlsx" else "text/csv; charset=utf-8"
    disposition = {"Content-Disposition": f'attachment; filename="drives.{ending}"'}
    return HttpResponse(content, content_type, headers=disposition)

"""The spreadsheet of drives and prices: its preview, import and export.

The views import the spreadsheet code themselves: it is seldom used, and openpyxl takes 10 MB.
"""

from base64 import b64decode, b64encode
from hashlib import sha256

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from benchcatalog.web.forms import locked_session
from benchcatalog.web.permissions import maintainer_required
from drives.models import Kind

PREVIEWED = "previewed spreadsheet"
IMPORTED = "imported spreadsheet"
ROWS_SHOWN = 200
# Of a longer file, the rows that alter a stored drive most need a look.
ACTIONS_FIRST = ["updated", "added", "unchanged"]
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@maintainer_required
def spreadsheet(request: HttpRequest) -> HttpResponse:
    from drives.spreadsheet import importer

    context: dict[str, object] = {}
    kind = request.POST["kind"] if request.POST.get("kind") in Kind.values else ""
    try:
        if upload := request.FILES.get("file"):
            content = upload.file.read(importer.MAX_FILE_BYTES + 1) if upload.file else b""
            context = _preview(request, content, kind)
        elif digest := request.POST.get("previewed"):
            messages.success(request, _import_once(request, digest, kind))
            return redirect("drives")
    except importer.SpreadsheetError as error:
        problems = error.problems[:ROWS_SHOWN]
        context = {"problems": problems, "not_shown": len(error.problems) - len(problems)}
    return render(
        request, "manage/spreadsheet.html", context | {"kind": kind, "kinds": Kind.choices}
    )


def _preview(request: HttpRequest, content: bytes, kind: str) -> dict[str, object]:
    from drives.spreadsheet import importer

    results = importer.import_drives(content, save=False, kind=kind)
    request.session[PREVIEWED], request.session[IMPORTED] = b64encode(content).decode(), {}
    by_weight = sorted(results, key=lambda row: ACTIONS_FIRST.index(row.action))
    shown = sorted(by_weight[:ROWS_SHOWN], key=lambda row: row.row_number)
    return {
        "results": shown,
        "not_shown": len(results) - len(shown),
        "summary": importer.summarise(results),
        "digest": sha256(content).hexdigest(),
    }


def _import_once(request: HttpRequest, digest: str, kind: str) -> str:
    """Saves the previewed file and says what changed. A second click is told the same."""
    from drives.spreadsheet import importer

    if digest not in request.session.get(IMPORTED, {}):
        content = b64decode(request.session.get(PREVIEWED, ""))
        # Another tab may have previewed another file since.
        if sha256(content).hexdigest() != digest:
            raise importer.SpreadsheetError("That preview is out of date. Choose the file again.")
        prepared = importer.Import(content, kind)
        with locked_session(request):
            if digest not in request.session.get(IMPORTED, {}):
                summary = importer.summarise(prepared.save())
                request.session[PREVIEWED], request.session[IMPORTED] = "", {digest: summary}
                return summary
    return f"This file is imported. {request.session[IMPORTED][digest]}"


@maintainer_required
def export(request: HttpRequest, ending: str) -> HttpResponse:
    from drives.spreadsheet import exporter

    content = exporter.export_xlsx() if ending == "xlsx" else exporter.export_csv()
    content_type = XLSX_TYPE if ending == "xlsx" else "text/csv; charset=utf-8"
    disposition = {"Content-Disposition": f'attachment; filename="drives.{ending}"'}
    return HttpResponse(content, content_type, headers=disposition)

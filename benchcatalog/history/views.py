"""The page that lists the history."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from benchcatalog.history.models import Edit
from benchcatalog.web.permissions import maintainer_required
from benchcatalog.web.rendering import page_of
from drives.models import Drive


@maintainer_required
@never_cache
def history(request: HttpRequest, slug: str = "") -> HttpResponse:
    drive = get_object_or_404(Drive, slug=slug) if slug else None
    edits = (
        Edit.objects.filter(Q(drive=drive) | Q(former_drive=drive)) if drive else Edit.objects.all()
    )
    page = page_of(request, edits.select_related("drive"))
    return render(request, "manage/history.html", {"drive": drive, "page": page})

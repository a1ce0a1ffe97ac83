"""The maintainers' pages for writing an article and naming the site."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from benchcatalog.articles.forms import ArticleForm, IdentityForm, PhotosForm
from benchcatalog.articles.layout import chart_names
from benchcatalog.articles.models import Article
from benchcatalog.articles.photos import keep_photos
from benchcatalog.articles.run_defaults import fill_in_stored_runs
from benchcatalog.articles.selection import Selection
from benchcatalog.articles.views import article_context
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.permissions import maintainer_required
from runs.rankings.revision import mark_changed

# By the button pressed: whether the article is then published, and what to say.
OUTCOMES: dict[str, tuple[bool | None, str]] = {
    "save": (None, "The article is saved."),
    "publish": (True, "The article is published."),
    "unpublish": (False, "The article is a draft again."),
}


@maintainer_required
def edit_identity(request: HttpRequest) -> HttpResponse:
    form = IdentityForm(request.POST or None, instance=SiteIdentity.objects.get_or_create(pk=1)[0])
    if form.is_valid():
        site = form.store()
        messages.success(request, "The site's details are saved.")
        if form.cleaned_data["for_stored_runs"]:
            count = fill_in_stored_runs(site)
            messages.info(request, f"{count} stored run{pluralize(count)} took the defaults.")
        return redirect("about")
    context = {"form": form, "title": "The site", "action": "Save"}
    return render(request, "manage/form.html", context)


@maintainer_required
def edit_article(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    action = request.POST.get("action", "")
    if action == "delete" and pk:
        return _delete_draft(request, pk)
    sent = request.POST.copy()
    photos = PhotosForm(request.POST or None, request.FILES or None)
    if photos.is_valid() and request.FILES:
        sent["text"] = photos.store_in(request.POST.get("text", ""))
    if action in OUTCOMES and not photos.errors:
        with transaction.atomic():
            form = _form(request, sent, pk, lock=True)
            if form.is_valid():
                return _store(request, form, action)
    else:
        form = _form(request, sent, pk)
    context = {
        "form": form,
        "photos": photos,
        "article": form.instance,
        "chart_names": chart_names(),
    }
    if action == "preview" and form.is_valid() and not photos.errors:
        context |= article_context(form.instance, form.saved) | {"previewed": True}
    return render(request, "articles/edit.html", context)


def _form(
    request: HttpRequest, sent: QueryDict, pk: int | None, *, lock: bool = False
) -> ArticleForm:
    articles = Article.objects.select_for_update() if lock else Article.objects.all()
    article = get_object_or_404(articles, pk=pk) if pk else Article()
    initial = {"drives": str(Selection.read(f"?{request.GET.urlencode()}")) if request.GET else ""}
    return ArticleForm(sent or None, instance=article, initial=initial)


def _store(request: HttpRequest, form: ArticleForm, action: str) -> HttpResponse:
    if not form.instance.pk:
        # The one row of the site's identity makes the two halves of a double click take turns.
        SiteIdentity.objects.select_for_update().get_or_create(pk=1)
        given = {name: form.cleaned_data[name] for name in ("headline", "text")}
        if twin := Article.objects.filter(**given).first():
            messages.info(request, "This article was saved before, so nothing was done.")
            return redirect(twin)
    published, done = OUTCOMES[action]
    article = form.store(published)
    messages.success(request, done)
    return redirect(article)


def _delete_draft(request: HttpRequest, pk: int) -> HttpResponse:
    if "sure" not in request.POST:
        messages.info(request, "Tick the box beside Delete to delete the draft.")
        return redirect("manage-article", pk)
    with transaction.atomic():
        if draft := Article.objects.select_for_update().filter(pk=pk, published=False).first():
            keep_photos(draft, "")
            draft.delete()
    messages.info(request, "The draft is deleted." if draft else "There is no such draft now.")
    mark_changed()
    return redirect("articles")

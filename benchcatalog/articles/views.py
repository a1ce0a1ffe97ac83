"""The readers' pages of the articles, their photos, and the about page."""

from typing import Any
from urllib.parse import urlencode

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from benchcatalog.articles import saved_comparison
from benchcatalog.articles.layout import lay_out
from benchcatalog.articles.models import Article, Photo
from benchcatalog.articles.saved_comparison import SavedComparison
from benchcatalog.charts.description import Chart
from benchcatalog.web.markup import opening_of
from benchcatalog.web.rendering import page_of, render_with_charts
from benchcatalog.web.sharing import KEEP_SECONDS, Preview
from runs.ingest.raw_files import open_for_download

SUMMARY_CHARACTERS = 200


def about(request: HttpRequest) -> HttpResponse:
    return render(request, "articles/about.html")


def article_list(request: HttpRequest) -> HttpResponse:
    articles = Article.objects.visible_to(request.user).prefetch_related("entries")
    return render(request, "articles/articles.html", {"page": page_of(request, articles)})


def article_detail(request: HttpRequest, slug: str) -> HttpResponse:
    article = get_object_or_404(Article.objects.visible_to(request.user), slug=slug)
    context = article_context(article, saved_comparison.load(article))
    title = f"{article} (simulated drives)" if context["simulated"] else article.headline
    return render_with_charts(
        request,
        "articles/article.html",
        context,
        [chart for _, chart in context["pieces"] if chart],
        preview=Preview(title, summary_of(article)),
        simulated=context["simulated"],
        shared_query="",
    )


@require_safe
def photo(request: HttpRequest, name: str) -> FileResponse:
    photos = Photo.objects.all()
    if not request.user.is_staff:
        photos = photos.filter(articles__published=True).distinct()
    try:
        stream = open_for_download(get_object_or_404(photos, name=name).file)
    except FileNotFoundError as error:
        raise Http404 from error
    response = FileResponse(stream, filename=name)
    patch_cache_control(response, max_age=KEEP_SECONDS)
    return response


def summary_of(article: Article) -> str:
    return Truncator(opening_of(article.text)).chars(SUMMARY_CHARACTERS)


def article_context(article: Article, saved: SavedComparison) -> dict[str, Any]:
    contenders = saved.comparison.contenders
    chosen = [each for each in contenders if each.is_chosen] or contenders
    compared = [("run", each.run.pk) if each.run else ("drive", each.drive.slug) for each in chosen]
    query = urlencode([*compared, *sorted(article.chart_options.items())])
    return {
        "article": article,
        "saved": saved,
        "drives": list(dict.fromkeys(each.drive for each in contenders)),
        "simulated": any(each.drive.simulated for each in contenders),
        "all_simulated": bool(contenders) and all(each.drive.simulated for each in contenders),
        "today_url": f"{reverse('compare')}?{query}",
        # Pairs of HTML and chart, of which one is set.
        "pieces": [
            (None, piece) if isinstance(piece, Chart) else (piece, None)
            for piece in lay_out(article, saved.comparison)
        ],
    }

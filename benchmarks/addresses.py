"""Every page and paged API list, with the filters and orders that change its queries."""

from collections.abc import Sequence

from benchcatalog.web.api.lists import Pagination
from benchcatalog.web.rendering import PAGE_SIZE
from benchmarks.catalog import HOST
from drives.models import Drive
from runs.models import Measurement, Run
from runs.rankings.filters import ORDERING_COLUMNS


def comparison_query(drives: Sequence[Drive]) -> str:
    return "&".join(f"drive={drive.slug}" for drive in drives[:7])


def public_addresses(drives: Sequence[Drive]) -> list[str]:
    slug, run = drives[0].slug, drives[0].runs.latest("id").pk
    pages = [
        *("", "drives/", "drives/?search=simulated", "drives/?kind=ssd&max_price=200"),
        *(f"drives/?ordering={name}" for name in ORDERING_COLUMNS),
        *(f"drives/{slug}/", "compare/", f"compare/?{comparison_query(drives)}"),
        *("value/", "value/?min_capacity_gb=240", "runs/", f"runs/{run}/", f"hosts/{HOST}/"),
        *("method/", "feed.atom", "sitemap.xml", "sitemap-pages.xml", "sitemap-drives.xml"),
        *(
            "articles/",
            "about/",
            "drives/?good_for=databases",
            f"drives/{slug}/charts/write-cliff.svg",
        ),
    ]
    lists = [
        *("drives/", f"drives/{slug}/prices/", "prices/", "exchange-rates/", "hosts/", "articles/"),
        *("rankings/", "rankings/?ordering=price_per_sustained_mb_s"),
        *("runs/", f"runs/?drive={slug}", f"runs/?host={HOST}", "runs/?status=ranked"),
        *("runs/?ordering=-measured_at", "measurements/", f"measurements/?drive={slug}"),
        *(
            "measurements/?pattern=randread&queue_depth=32",
            "runs/?state=done",
            *("changes/", "drives/?manufacturer=simulated", "rankings/?measured_after=2020-01-01"),
            *("runs/?test=random-read", "runs/?has_curve=true", "runs/?measured_after=2020-01-01"),
            *("measurements/?has_curve=true", "prices/?date_after=2020-01-01"),
            f"compare/?{comparison_query(drives)}",
        ),
    ]
    return [f"/{page}" for page in pages] + [f"/api/v1/{each}" for each in lists]


def maintainer_addresses(drives: Sequence[Drive]) -> list[str]:
    slug, run = drives[0].slug, drives[0].runs.latest("id").pk
    order = f"device=bay1&drive={slug}&workload=sequential-read&rest_seconds=0"
    pages = [
        *("", "login/", "tokens/", "upload/", "spreadsheet/", f"drives/{slug}/price/"),
        *(f"runs/{run}/", "hosts/", f"hosts/{HOST}/", f"hosts/{HOST}/queue/?{order}"),
        *("drives/add/", f"drives/{slug}/edit/", f"drives/{slug}/history/", "history/"),
        *("rates/", "maintainers/", "offers/"),
    ]
    admin = ["drives/drive/", "runs/run/", f"runs/run/{run}/change/"]
    return [f"/manage/{page}" for page in pages] + [f"/admin/{page}" for page in admin]


def middle_pages() -> dict[str, str]:
    """Pages for which half of a list must be skipped."""
    drives, runs = Drive.objects.count(), Run.objects.count()
    page_counts = {
        "/drives/": drives // PAGE_SIZE,
        "/value/": drives // PAGE_SIZE,
        "/runs/": runs // PAGE_SIZE,
        "/api/v1/rankings/": drives // Pagination.page_size,
        "/api/v1/runs/": runs // Pagination.page_size,
        "/api/v1/measurements/": Measurement.objects.count() // Pagination.page_size,
    }
    return {f"{at}, middle page": f"{at}?page={n // 2}" for at, n in page_counts.items()}

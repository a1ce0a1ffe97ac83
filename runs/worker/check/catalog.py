"""Reading a catalog's public API. It learns the drive's model and capacity, and never a result."""

import json
import threading
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, TypedDict, cast
from urllib.parse import quote

import httpx

from drives.names.matching import AMBIGUOUS, DriveNames
from drives.names.mentions import NAMING_FIELDS
from drives.names.words import CAPACITY_TOLERANCE
from drives.units import GB, format_bytes
from runs.analysis.figures import MeasurementFigures, with_every_key
from runs.analysis.measured import credit_line
from runs.analysis.rules.evidence import RANKED_TEST
from runs.fio.records import MAX_COUNT
from runs.fio.sources import printable
from runs.worker.devices.storage import Drive

Row = dict[str, Any]

TIMEOUT_SECONDS = 15
MAX_REPLY_BYTES = 20 * 10**6
MAX_TEXT_CHARACTERS = 120
MAX_SEARCH_CHARACTERS = 100
MAX_NAMED = 5
LARGEST_PAGE = 500
# What reading a reply raises if it is not shaped as the API promises.
ODD_REPLY = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
NOT_A_CATALOG = "the catalog's reply is not what a benchcatalog site sends"


class CatalogError(Exception):
    """Its text completes "The two cannot be compared: "."""


class Figures(TypedDict):
    """What is shown side by side, under the names that a drive's standing has in the API."""

    sustained_bytes_per_second: float | None
    burst_bytes_per_second: float | None
    cache_bytes: float | None
    longest_stall_seconds: float | None
    sync_p99_seconds: float | None
    random_read_latency_seconds: float | None


class Entry(TypedDict):
    slug: str
    name: str
    simulated: bool
    provisional: bool
    url: str
    credit: str
    figures: Figures


@dataclass
class Lookup:
    """As much as was found."""

    url: str
    drive: Entry | None = None
    write: MeasurementFigures | None = None
    baseline: Entry | None = None
    problem: str = ""


def site_url(text: str) -> str:
    """The site's address, also from a bare host name or the address of its API."""
    try:
        url = httpx.URL(text.strip() if "://" in text else f"https://{text.strip()}")
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError(f"{text!r} is not a web address, such as https://catalog.example")
    path = url.path.rstrip("/").removesuffix("/api/v1")
    return str(url.copy_with(path=path, query=None, fragment=None)).rstrip("/")


def look_up(url: str, drive: Drive | None, slug: str | None) -> Lookup:
    """Never raises, and never takes longer than the timeout, however slowly a reply drips in."""
    found: list[Lookup] = []
    thread = threading.Thread(target=lambda: found.append(_look_up(url, drive, slug)), daemon=True)
    thread.start()
    thread.join(TIMEOUT_SECONDS)
    if found:
        return found[0]
    return Lookup(url, problem=f"the catalog did not answer within {TIMEOUT_SECONDS} s")


def _look_up(url: str, drive: Drive | None, slug: str | None) -> Lookup:
    lookup = Lookup(url)
    try:
        if not slug:
            slug, lookup.problem = _find_slug(url, drive)
        if slug:
            _add_drive(lookup, slug)
        if not lookup.baseline:
            _add_baseline(lookup)
    except CatalogError as error:
        lookup.problem = lookup.problem or str(error)
    except ODD_REPLY:
        lookup.problem = lookup.problem or NOT_A_CATALOG
    return lookup


def _find_slug(url: str, drive: Drive | None) -> tuple[str, str]:
    """The slug, or else why there is none."""
    if not drive or not drive.model or not drive.capacity_bytes:
        return "", "Linux gives no one model name for this drive; name it with --drive SLUG"
    # The names are matched here, because an older site ignores `match` and lists every drive.
    rows = _rows(url, "drives/", search=drive.model[:MAX_SEARCH_CHARACTERS], simulated="false")
    # A search cannot find "A400" inside "SA400S37120G", and so might also hide a second match.
    rows += _rows(url, "drives/", simulated="false", **_near_capacity(drive.capacity_bytes))
    real = {
        row["slug"]: SimpleNamespace(**{name: row.get(name, "") for name in NAMING_FIELDS})
        for row in rows
        if not row["simulated"]
    }
    found = DriveNames(real.values()).match(drive.model, drive.capacity_bytes)
    if found.drive:
        return found.drive.slug, ""
    wanted = f"“{drive.model}” of {format_bytes(drive.capacity_bytes)}"
    if found.why_not == AMBIGUOUS:
        named = ", ".join(_text(each.slug) for each in found.candidates[:MAX_NAMED])
        return "", f"{wanted} could be any of {named}; choose with --drive SLUG"
    return "", f"no {wanted} was found in the catalog; if it is there, name it with --drive SLUG"


def _near_capacity(capacity_bytes: int) -> dict[str, str]:
    size_gb = capacity_bytes / GB
    return {
        "min_capacity_gb": f"{size_gb * (1 - CAPACITY_TOLERANCE):.3f}",
        "max_capacity_gb": f"{size_gb * (1 + CAPACITY_TOLERANCE):.3f}",
        "page_size": str(LARGEST_PAGE),
    }


def _add_drive(lookup: Lookup, slug: str) -> None:
    """With the baseline that the catalog holds it against: a simulated drive has its own."""
    rows = _rows(lookup.url, "compare/", drive=slug)
    [own] = [row for row in rows if row["drive"]["slug"] == slug]
    lookup.drive, write = _entry(lookup.url, own["drive"]), own["sustained_write"]
    # The site may run an earlier release.
    lookup.write = with_every_key(write) if write else None
    for row in rows:
        is_of_its_kind = not row["drive"]["simulated"] or own["drive"]["simulated"]
        if row["drive"]["slug"] == own["baseline"] and is_of_its_kind:
            lookup.baseline = _entry(lookup.url, row["drive"])


def _add_baseline(lookup: Lookup) -> None:
    for row in _rows(lookup.url, "drives/", role="hdd_baseline", simulated="false"):
        if row["role"] == "hdd_baseline" and not row["simulated"]:
            entry = _entry(lookup.url, row)
            if entry["figures"]["sustained_bytes_per_second"]:
                lookup.baseline = entry


def _entry(url: str, drive: Row) -> Entry:
    standing = drive["standing"]
    result = standing.get("results", {}).get(RANKED_TEST, {})
    credit = credit_line(
        result.get("credit", ""), result.get("licence", ""), from_owner=result.get("from_owner")
    )
    figures = {name: _figure(standing.get(name)) for name in Figures.__annotations__}
    return Entry(
        slug=_text(drive["slug"]),
        name=_text(drive["name"]),
        simulated=bool(drive["simulated"]),
        provisional=standing.get("status") == "provisional",
        url=f"{httpx.URL(url).copy_with(userinfo=b'')}/drives/{quote(_text(drive['slug']))}/",
        credit=_text(credit),
        figures=cast(Figures, figures),
    )


def _figure(value: Any) -> float | None:
    return float(value) if value is not None and 0 <= value < MAX_COUNT else None


def _text(text: str) -> str:
    """Escape codes and line breaks from a stranger's site must not reach the terminal."""
    return printable(text[:MAX_TEXT_CHARACTERS])


def _rows(url: str, path: str, **query: str) -> list[Row]:
    try:
        with _client().stream("GET", f"{url}/api/v1/{path}", params=query) as reply:
            if reply.status_code == 400 and "drive" in query:
                raise CatalogError(
                    f"the catalog has no drive with the slug {_text(query['drive'])}"
                )
            if not reply.is_success:
                raise CatalogError(f"the catalog answered with HTTP {reply.status_code}")
            body = bytearray()
            for piece in reply.iter_bytes():
                body += piece
                if len(body) > MAX_REPLY_BYTES:
                    raise CatalogError(NOT_A_CATALOG)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ImportError) as error:
        # The last two come from certificates or a proxy that the environment names.
        raise CatalogError(f"the catalog could not be reached ({_text(str(error))})") from error
    return list(json.loads(body, parse_constant=_refuse_constant)["results"])


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is no figure")


@cache
def _client() -> httpx.Client:
    return httpx.Client(
        headers={"Accept": "application/json"},
        timeout=2 * TIMEOUT_SECONDS,
        follow_redirects=True,
        limits=httpx.Limits(max_keepalive_connections=0),
        # A proxy named in the environment cannot reach a site on this machine.
        mounts={"all://127.0.0.1": None, "all://localhost": None},
    )

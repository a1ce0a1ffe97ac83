"""The filters and tags that every template has."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from operator import attrgetter
from typing import Any
from urllib.parse import urlencode

from django import template
from django.contrib.humanize.templatetags.humanize import ordinal
from django.utils.html import format_html

from benchcatalog.charts.builders import prices, tables
from benchcatalog.charts.description import Chart
from benchcatalog.charts.renderers import svg
from benchcatalog.charts.subjects import without_simulated_mark
from benchcatalog.web.assets import asset_url, plotly_url
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.markup import opening_of, render_markdown
from benchcatalog.web.menu import desk_menu, menu
from benchcatalog.web.rendering import Toggle
from drives import units
from drives.models import Drive, site_currency
from drives.offers import shop_link
from runs.analysis.descriptions import (
    cache_cell,
    cache_remark,
    cache_title,
    describe_cache,
    describe_cause,
    describe_percentile,
    describe_workload,
)
from runs.analysis.figures import (
    CurveFigures,
    DirectionFigures,
    MeasurementFigures,
    SyncFigures,
    VerifyFigures,
    main_direction,
    may_be_heat,
)
from runs.analysis.findings import Findings
from runs.analysis.rules.caveats import SHINGLED, SHINGLED_MESSAGES
from runs.analysis.rules.ranking import MIN_COVERAGE
from runs.analysis.rules.uses import Rating, Use
from runs.fio.records import Note
from runs.models import Standing
from runs.workloads.definitions import WORKLOADS

register = template.Library()

register.filter("size", units.format_bytes)
register.filter("number", units.format_number)
register.filter("speed", units.format_speed)
register.filter("duration", units.format_seconds)
register.filter("price", prices.format_price)
register.filter("price_date", prices.format_date)
register.filter("workload", describe_workload)
register.filter("cache", describe_cache)
register.filter("cache_cell", cache_cell)
register.filter("cache_title", cache_title)
register.filter("percentile", describe_percentile)
register.filter("main_direction", main_direction)
register.filter("iops_with_latency", tables.iops_with_latency)
register.filter("longest_stall", tables.longest_stall)
register.filter("chart_svg", svg.chart_svg)
register.filter("key_svg", svg.key_svg)
register.filter("style_svg", svg.style_svg)
register.filter(ordinal)
register.filter("markdown", render_markdown)
register.filter("opening", opening_of)
register.simple_tag(asset_url, name="asset")
register.simple_tag(menu, takes_context=True)
register.simple_tag(desk_menu)
register.simple_tag(plotly_url, name="plotly_url")


@register.filter("money")
def format_money(amount: Decimal | float | None, currency: str | None = None) -> str:
    return prices.format_amount(amount, currency or site_currency())


@register.filter
def remarks_on(standing: Standing, test: str) -> str:
    return standing.remarks_on(test)


@register.filter
def cause(curve: CurveFigures | None) -> str:
    """Empty where heat may be the cause, since a caveat then says so."""
    cliff = curve["cliff"] if curve else None
    return describe_cause(cliff) if cliff and not may_be_heat(cliff) else ""


@register.filter
def under_cache(curve: CurveFigures, caveats: Sequence[Note] = ()) -> str:
    """The few words under a cache's size. On a hard drive, they are what the cliff gives away."""
    said = next((each["message"] for each in caveats if each["code"] == SHINGLED), None)
    if said == SHINGLED_MESSAGES["cmr"]:
        return "probably shingled, not CMR"
    if said:
        return "shingled" if said == SHINGLED_MESSAGES["smr"] else "probably shingled"
    return cache_remark(curve)


@register.filter
def leading_latency(figures: MeasurementFigures) -> DirectionFigures | SyncFigures:
    """A write that is flushed is done only when its flush is."""
    sync = figures["sync"] if figures["workload"]["flushes"] else None
    return sync or main_direction(figures)


@register.filter
def shows_no_cache(findings: Findings) -> bool:
    return [] in (findings["cache_by_fill"], findings["cache_recovery"])


@register.filter
def lost_data(found: VerifyFigures, drive: Drive) -> str:
    """Only a test of the whole drive tells how much it really holds."""
    written_bytes = (found["good_bytes"] or 0) + found["bad_bytes"]
    written, kept = units.format_bytes(written_bytes), units.format_bytes(found["good_bytes"])
    lost = f"{units.format_bytes(found['bad_bytes'])} of the {written} written did not read back"
    if written_bytes < MIN_COVERAGE * drive.capacity_bytes:
        return f"Only part of it was tested, and {lost}"
    return lost if kept == written else f"It claims {written} but really holds {kept}"


@register.filter
def tested_for(standing: Standing) -> str:
    titles = [each.title.lower() for test, each in WORKLOADS.items() if test in standing.results]
    if len(titles) == len(WORKLOADS):
        return f"Tested: all {len(titles)} tests."
    return f"Tested: {', '.join(titles)}." if titles else "No result to compare yet."


@register.filter
def shop(source: str) -> str:
    if link := shop_link(source):
        return format_html('<a href="{}" rel="nofollow noopener">{}</a>', *link)
    return source or units.UNKNOWN


@register.filter
def any_has(rows: Iterable[Any], path: str) -> bool:
    """Whether a table's column has anything to show. `path` is an attribute, with dots."""
    return any(map(attrgetter(path), rows))


@register.filter
def changes_axes(toggles: Iterable[Toggle]) -> bool:
    return any(each.is_changed for each in toggles if each.name != "span")


@register.filter
def as_on_page(shown: Chart | str, all_simulated: bool) -> Chart | str:
    """A page that says that all its drives are simulated does not mark each of them."""
    if not all_simulated:
        return shown
    if isinstance(shown, Chart):
        return shown.reworded(without_simulated_mark)
    return without_simulated_mark(shown)


@register.filter
def any_rated(uses: Mapping[str, Use]) -> bool:
    return any(use["rating"] != Rating.NOT_MEASURED for use in uses.values())


@register.filter
def unrated(uses: Mapping[str, Use]) -> str:
    """One line for the uses that have neither a rating nor a figure."""
    found = [u for u in uses.values() if u["rating"] == Rating.NOT_MEASURED and not u["figure"]]
    titles = "; ".join(lower_first(use["title"]) for use in found)
    return f"Not rated: {titles}." if found else ""


@register.filter
def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


@register.filter
def specifications(drive: Drive) -> str:
    """What is known, in a line."""
    known = [
        drive.get_kind_display(),
        drive.get_interface_display(),
        drive.get_flash_type_display(),
        drive.get_dram_display(),
        f"{drive.rpm:,} RPM" if drive.rpm else "",
        drive.get_recording_display(),
        drive.get_role_display(),
    ]
    return " · ".join(each for each in known if each not in ("", "Unknown", "None"))


@register.simple_tag(takes_context=True)
def query_with(context: template.Context, name: str, value: Any) -> str:
    """This page's query with one setting changed. Django's own tag needs the name spelled out."""
    query = dict(context["request"].GET.lists()) | {name: [value]}
    # Other settings make other pages, but a download is of this one.
    if name != "csv":
        query.pop("page", None)
    return f"?{urlencode(query, doseq=True)}"


@register.simple_tag(takes_context=True)
def site_identity(context: template.Context) -> SiteIdentity:
    """An error page has no request, and must render while the database is down."""
    return SiteIdentity.current() if "request" in context else SiteIdentity()


@register.filter
def addresses_of(sharing: Any, chart: Chart) -> Any:
    return sharing.of_chart(chart) if sharing else None

"""An article's comparison: kept by its runs, so that its text and charts stay true together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchcatalog.articles.models import Article, ArticleEntry, KeptRun
from drives.models import Drive, Price, Role, site_currency
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.validity import Status
from runs.models import Measurement, Run, Standing
from runs.models.measurements import with_runs
from runs.rankings.comparison import Comparison, Contender, line_up, line_up_runs
from runs.rankings.filters import drives_with_standings
from runs.rankings.like_for_like import compared_in, like_for_like
from runs.rankings.prices import set_price
from runs.rankings.published_figures import set_figures
from runs.rankings.standings import TIERS


@dataclass(frozen=True)
class SavedComparison:
    comparison: Comparison
    # The drives whose published results are no longer the ones kept here.
    updated: Sequence[Drive] = ()
    # Whether a kept run or drive has since been withdrawn, moved or found unsound.
    has_gaps: bool = False


def keep(article: Article, comparison: Comparison) -> None:
    """Replaces what the article kept with this comparison, as it stands now."""
    article.entries.all().delete()
    for position, contender in enumerate(comparison.contenders):
        drive = contender.drive
        standing, price = drive.standing, drive.standing.price
        entry = article.entries.create(
            position=position,
            drive=drive,
            simulated=drive.simulated,
            chosen=contender.is_chosen,
            of_one_run=bool(contender.run),
            role=drive.role if contender.is_reference else Role.NONE,
            amount=price.amount if price else None,
            currency=price.currency if price else "",
            priced_on=price.date if price else None,
            price_is_old=contender.price_is_old,
            site_price=standing.site_price,
            site_currency=site_currency(),
        )
        KeptRun.objects.bulk_create(
            KeptRun(entry=entry, test=test, run_id=result["run"])
            for test, result in standing.results.items()
        )


def load(article: Article) -> SavedComparison:
    entries = list(article.entries.prefetch_related("kept_runs"))
    of_runs = [entry for entry in entries if entry.of_one_run]
    saved = _load_drives([entry for entry in entries if not entry.of_one_run])
    if not of_runs:
        return saved
    runs, has_gaps = _load_runs(of_runs)
    # As on the page of a comparison: drives, runs, and then the references that came along.
    contenders = sorted([*saved.comparison.contenders, *runs], key=lambda each: not each.is_chosen)
    comparison = replace(saved.comparison, contenders=contenders)
    return SavedComparison(comparison, saved.updated, saved.has_gaps or has_gaps)


def _load_runs(entries: Sequence[ArticleEntry]) -> tuple[list[Contender], bool]:
    """The chosen runs that still stand for the drives written about, and whether any is lacking."""
    entry_of = {(entry.run_id, entry.drive_id): entry for entry in entries}
    found = Run.objects.select_related("drive__standing__price", "host").in_bulk(
        [entry.run_id or 0 for entry in entries]
    )
    # A withdrawn run is lined up too, so that the others keep the labels that the text uses.
    runs = [found[pk] for pk, _ in entry_of if pk in found]
    shown, has_gaps = [], False
    for run, each in zip(runs, line_up_runs(runs), strict=True):
        entry, standing = entry_of.get((run.pk, run.drive_id)), each.drive.standing
        if entry and run.published and standing.results:
            has_gaps |= any(kept.test not in standing.results for kept in entry.kept_runs.all())
            _set_kept_price(standing, entry)
            shown.append(replace(each, price_is_old=entry.price_is_old))
    return shown, has_gaps or len(shown) < len(entries)


def _load_drives(entries: Sequence[ArticleEntry]) -> SavedComparison:
    drives = drives_with_standings().in_bulk([entry.drive_id or 0 for entry in entries])
    measurements = _measurements_by_run_and_test(entries)
    shown, updated, has_gaps = [], [], False
    for entry in entries:
        if not (drive := drives.get(entry.drive_id)):
            has_gaps = True
            continue
        kept = {each.test: each.run_id for each in entry.kept_runs.all()}
        results = {
            test: steps
            for test, run_id in kept.items()
            if (steps := _still_valid(measurements[run_id or 0, test], drive, test))
        }
        gone = kept.keys() - results.keys()
        has_gaps = has_gaps or bool(gone)
        # What took the place of a withdrawn run need not be newer.
        today = {test: now["run"] for test, now in drive.standing.results.items()}
        if any(kept.get(test) != today[test] for test in today.keys() - gone):
            updated.append(drive)
        # In memory only: every chart and sentence then takes the drive as it was.
        drive.role, drive.standing = entry.role, _standing(drive, entry, results)
        shown.append(drive)
    references = [drive for drive in shown if drive.role != Role.NONE]
    entry_of = {entry.drive_id: entry for entry in entries}
    contenders = [
        replace(each, is_chosen=entry.chosen, price_is_old=entry.price_is_old)
        for each in line_up(shown, references)
        for entry in [entry_of[each.drive.pk]]
    ]
    return SavedComparison(Comparison(contenders, references), updated, has_gaps)


def _measurements_by_run_and_test(
    entries: Sequence[ArticleEntry],
) -> dict[tuple[int, str], list[Measurement]]:
    run_ids = [each.run_id for entry in entries for each in entry.kept_runs.all()]
    found = Measurement.objects.filter(run__in=run_ids, run__published=True).in_bulk()
    grouped = defaultdict(list)
    for each in with_runs(found).values():
        for test in {each.test} | compared_in(each, each.run.findings.get("block_sizes")):
            grouped[each.run_id, test].append(each)
    return grouped


def _still_valid(measurements: Sequence[Measurement], drive: Drive, test: str) -> list[Measurement]:
    own = [each for each in measurements if each.run.drive_id == drive.pk]
    if own and test == RANKED_TEST:
        run = own[0].run
        rated = run.status != Status.UNRANKED
        return [each for each in own if rated and each.position == run.judged_position]
    sound = [each for each in own if each.comparable]
    return like_for_like(sound, test) if sound else []


def _standing(drive: Drive, entry: ArticleEntry, results: dict[str, list[Measurement]]) -> Standing:
    # Doubts about the product that arose later still belong beside its figures.
    now = drive.standing
    status = results[RANKED_TEST][0].run.status if RANKED_TEST in results else Status.UNRANKED.value
    standing = Standing(
        drive=drive,
        status=status,
        tier=TIERS[status],
        **now.doubts,
    )
    set_figures(standing, results)
    _set_kept_price(standing, entry)
    return standing


def _set_kept_price(standing: Standing, entry: ArticleEntry) -> None:
    if entry.amount and entry.priced_on:
        price = Price(amount=entry.amount, currency=entry.currency, date=entry.priced_on)
        comparable = entry.site_currency == site_currency()
        set_price(standing, price, entry.site_price if comparable else None)
    else:
        set_price(standing, None, None)

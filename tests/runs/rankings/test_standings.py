from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db import IntegrityError, connection
from django.test.utils import CaptureQueriesContext

from drives.models import Drive, ExchangeRate
from runs.ingest.corrections import delete_runs, save_correction
from runs.models import Standing
from runs.rankings.standings import refresh_foreign_prices
from tests.catalog import GB, make_drive, make_run, standing
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db
SHORT = {LOG_NAME: cliff_log(slow_seconds=50, slow=70)}


def test_price_per_sustained_speed_and_per_terabyte():
    drive = make_drive(price="25")
    make_run(drive)
    assert standing(drive).price_per_sustained_mb_s == pytest.approx(0.5, rel=1e-4)
    assert standing(drive).price_per_tb == 1250


def test_the_newest_price_counts_whatever_the_order_of_entry():
    drive = make_drive()
    newest = drive.prices.create(amount=10, date=date(2024, 5, 1))
    drive.prices.create(amount=99, date=date(2023, 1, 1))
    assert standing(drive).site_price == 10
    newest.delete()
    assert standing(drive).site_price == 99


def test_a_foreign_price_is_compared_only_while_it_has_a_rate():
    drive = make_drive(price="19")
    drive.prices.create(amount=Decimal(20), currency="USD")
    assert standing(drive).site_price == 19
    rate = ExchangeRate.objects.create(currency="USD", rate=Decimal("0.9"))
    assert (standing(drive).price.currency, standing(drive).site_price) == ("USD", 18)
    rate.delete()
    drive.prices.get(currency="EUR").delete()
    assert (standing(drive).price.currency, standing(drive).price_per_tb) == ("USD", None)


def test_the_cheapest_offer_counts_until_it_is_replaced_or_lapses():
    drive = make_drive()

    def counts_after(amount, source, day):
        drive.prices.create(amount=amount, source=source, date=date(2024, 1, 1) + timedelta(day))
        return standing(drive).site_price

    assert counts_after(18, "One", 0) == counts_after(49, "Two", 1) == 18
    assert counts_after(25, " one", 2) == counts_after(60, "Three", 32) == 25
    assert counts_after(70, "Two", 33) == 60


@pytest.mark.parametrize(
    ("earlier", "later", "is_one_shop"),
    [
        ("https://shop.example/a?ref=1", "http://WWW.Shop.example:80/b", True),
        ("Sale (https://www.shop.example/a).", "Shop: https://shop.example", True),
        ("www.shop.example/a", "https://shop.example./b", True),
        ("shop.example", "https://shop.example/b", True),
        ("Shop https://shop.example/a", "Shop https://shop.example.org/a", False),
        ("https://one.example/a", "https://two.example/a", False),
        ("St. Mary's", "St. John's", False),
    ],
)
def test_a_shop_is_its_links_host_or_else_its_name(earlier, later, is_one_shop):
    drive = make_drive()
    drive.prices.create(amount=10, source=earlier, date=date(2024, 1, 1))
    drive.prices.create(amount=20, source=later, date=date(2024, 1, 2))
    assert standing(drive).site_price == (20 if is_one_shop else 10)


@pytest.mark.parametrize(("days_later", "with_a_rate"), [(1, 10), (30, 10), (31, 18)])
def test_a_price_without_a_rate_displaces_no_usable_one(days_later, with_a_rate):
    drive, day = make_drive(), date(2024, 1, 1)
    drive.prices.create(amount=10, source="One", date=day)
    drive.prices.create(amount=20, currency="USD", source="One", date=day + timedelta(days_later))
    assert standing(drive).site_price == 10
    ExchangeRate.objects.create(currency="USD", rate=Decimal("0.9"))
    assert standing(drive).site_price == with_a_rate


def test_an_upgrade_without_a_migration_still_picks_the_offers_again():
    drive = make_drive()
    replaced = drive.prices.create(amount=10, source="https://shop.example/a")
    drive.prices.create(amount=20, source="https://shop.example/b")
    Standing.objects.update(price=replaced, site_price=10)
    emit_post_migrate_signal(verbosity=0, interactive=False, db="default", plan=[])
    assert standing(drive).site_price == 20


def test_another_site_currency_drops_the_old_conversions(settings):
    drive = make_drive(price="10")
    settings.SITE_CURRENCY = "USD"
    refresh_foreign_prices()
    assert standing(drive).site_price is None


def test_a_provisional_run_never_replaces_a_ranked_one():
    drive = make_drive()
    ranked, provisional = make_run(drive), make_run(drive, SHORT)
    assert standing(drive).run == ranked
    ranked.published = False
    save_correction(ranked, ["published"])
    assert (standing(drive).run, standing(drive).status) == (provisional, "provisional")


def test_the_newest_ranked_run_counts():
    drive = make_drive()
    make_run(drive)
    newer = make_run(drive, {LOG_NAME: cliff_log(slow_seconds=250, slow=40)})
    assert standing(drive).run == newer
    delete_runs(drive.runs.filter(pk=newer.pk))
    assert standing(drive).sustained_bytes_per_second == pytest.approx(50e6, rel=1e-4)


def test_correcting_a_capacity_judges_the_runs_again():
    drive = make_drive()
    make_run(drive)
    drive.capacity_bytes = 100 * GB
    drive.save()
    assert standing(drive).status == "provisional"


def test_moving_a_run_moves_its_figures():
    wrong, right = make_drive("Wrong"), make_drive("Right")
    run = make_run(wrong)
    run.drive = right
    save_correction(run, ["drive"])
    assert (standing(wrong).sustained_bytes_per_second, standing(right).run) == (None, run)


def test_there_is_one_real_baseline_beside_the_demos():
    make_drive("Demo", kind="hdd", role="hdd_baseline", simulated=True)
    make_drive("Real", kind="hdd", role="hdd_baseline")
    make_drive("Next", kind="hdd", role="hdd_baseline")
    assert [each.model for each in Drive.objects.filter(role="hdd_baseline")] == ["Demo", "Next"]
    with pytest.raises(IntegrityError):
        Drive.objects.update(role="hdd_baseline")


def test_a_new_rate_reprices_any_number_of_drives_in_the_same_queries():
    def queries_for_a_new_rate(rate):
        with CaptureQueriesContext(connection) as queries:
            ExchangeRate.objects.update_or_create(currency="USD", defaults={"rate": rate})
        return len(queries)

    ExchangeRate.objects.create(currency="USD", rate=1)
    make_drive().prices.create(amount=10, currency="USD")
    with_one = queries_for_a_new_rate(2)
    for model in "ABCDE":
        (drive := make_drive(model)).prices.create(amount=10, currency="USD")
    assert (queries_for_a_new_rate(3), standing(drive).site_price) == (with_one, 30)

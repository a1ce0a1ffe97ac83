"""A program that draws as release 0.1.0 did, from the stored records themselves."""

import pytest

from tests.catalog import GB, make_drive, make_run
from tests.invented_reports import sweep


@pytest.mark.django_db
def test_the_released_way_to_draw_a_comparison_still_works():
    from runs.comparison import disagreeing_speeds, find_drives, line_up, other_tests

    from benchcatalog.charts import styles
    from benchcatalog.charts.curves import speed_chart
    from benchcatalog.charts.details import advertised_chart, copy_chart
    from benchcatalog.charts.placing import View
    from benchcatalog.charts.prices import format_money, frontier_chart, value_chart
    from benchcatalog.charts.subjects import Subject, subjects_of
    from benchcatalog.charts.sweeps import sweep_chart, sweeps_of
    from benchcatalog.pages.compare import other_charts

    stored = make_run(make_drive(price="25")).drive
    make_run(stored, sweep("randread"))
    drives, _ = find_drives([stored.slug])
    contenders = line_up(drives, [])
    by_hand = [Subject("Mine", styles.PLAIN, drives[0], contenders[0].measurement)]
    for subjects in (subjects_of(contenders), by_hand):
        assert len(speed_chart(subjects, View()).lines) == 1
        assert value_chart(subjects).bars[0].value == pytest.approx(0.5, rel=1e-3)
        assert len(advertised_chart(subjects[0], None).bars) == 2
        assert copy_chart(subjects, contenders, 5 * GB).bars[0].text == "10 s"
        reads = sweep_chart(sweeps_of(subjects, other_tests(drives), "randread"), "randread")
        assert reads.lines == other_charts(subjects, None)[0].lines != []
    assert frontier_chart(drives, drives).lines[0].x == [25]
    assert (disagreeing_speeds(stored), format_money(25)) == (None, "€25.00")

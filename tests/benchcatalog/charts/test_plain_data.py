"""Charts need no database: these tests may not touch one."""

from benchcatalog.charts import description
from benchcatalog.charts.builders.by_test import charts_by_test
from benchcatalog.charts.builders.curves import annotated_speed_chart
from benchcatalog.charts.builders.placing import View
from benchcatalog.charts.renderers.svg import chart_svg
from benchcatalog.charts.subjects import Subject, UnlistedDrive
from runs.analysis.curves.series import Series
from runs.analysis.measure import measure
from runs.analysis.measured import Measured, Provenance
from tests.invented_reports import sweep
from tests.logs import LOG_NAME, analyse, cliff_log, read


def test_fresh_figures_can_be_drawn_with_their_credit():
    (recording,) = read({LOG_NAME: cliff_log()}).recordings
    write = Measured(
        measure(recording), Series.from_trace(recording.trace, []), Provenance(credit="Ours")
    )
    reads = {"random-read": [Measured(figures) for figures in analyse(sweep("randread"))]}
    subject = Subject("Mine", description.PLAIN, UnlistedDrive("Mine", 20 * 10**9), write, reads)
    charts = [annotated_speed_chart([subject], View(x="percent")), *charts_by_test([subject])]
    drawn = [chart for chart in charts if not chart.is_empty]
    assert [(chart.slug, chart.caveats) for chart in drawn] == [
        ("write-cliff", ["Ours."]),
        ("random-read", []),
    ]
    assert all("<path" in chart_svg(chart) for chart in drawn)

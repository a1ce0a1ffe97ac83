import re
from itertools import pairwise
from math import nan
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from benchcatalog.charts.description import Axis, Bar, Chart, Line, Style, Table
from benchcatalog.charts.renderers.picture_text import COLOURS
from benchcatalog.charts.renderers.plotly import chart_figure
from benchcatalog.charts.renderers.scales import label_lines, scales_of
from benchcatalog.charts.renderers.svg import chart_svg

STYLE = Style("series-0", "circle")


def chart_of(x, y, axis):
    return Chart("c", "Title", axis, Table([], []), x=axis, lines=[Line("<b>", STYLE, x, y)])


@given(
    st.lists(st.floats(1e-6, 1e6) | st.just(0.0), min_size=1, max_size=5),
    st.booleans(),
    st.booleans(),
)
def test_any_range_gets_a_few_distinct_ticks_inside_it(values, log, durations):
    axis = Axis("Axis", "s", log, durations)
    for scale in scales_of(chart_of(values, values, axis), axis):
        labels = [label for _, label in scale.ticks]
        assert 1 <= len(labels) == len(set(labels)) <= 9
        assert all(scale.low <= tick <= scale.high * 1.001 for tick, _ in scale.ticks)
        assert all(0 <= share <= 1 for share in scale.shares(values))


def test_an_unknown_value_breaks_the_line_instead_of_reading_zero():
    chart = chart_of([0, 1, 2, 3, 4], [5, 5, nan, 5, 5], Axis("Axis", ""))
    assert re.search(r'<path d="([^"]*)" class="pen', chart_svg(chart))[1].count("M") == 2
    assert chart_figure(chart)["data"][0]["y"] == [5, 5, None, 5, 5]


def test_a_name_stays_text_and_keeps_its_flag_when_shortened():
    label = "<script>" + "x" * 80 + " (simulated)"
    chart = Chart("c", "<i>", Axis("A", ""), Table([], []), bars=[Bar(label, STYLE, 1, "&")])
    name, notes, _ = (text.text for text in ElementTree.fromstring(chart_svg(chart)).iter("text"))
    assert name.startswith("<script>") and "…" in name and notes == "(simulated)"
    assert "<script>" not in str(chart_figure(chart))


def test_long_names_that_differ_only_in_the_middle_stay_apart():
    names = [
        f"Testco Enterprise Performance Line {mark} with a very long ending 1 TB" for mark in "AB"
    ]
    lines = label_lines([Bar(f"{name} (hard drive, baseline)", STYLE, 1, "") for name in names])
    assert lines[0] != lines[1]
    assert all(len(name) <= 44 and notes == "(hard drive, baseline)" for name, notes in lines)


@given(st.floats(1e-5, 1e4), st.floats(1, 100), st.booleans())
def test_a_log_axis_has_several_ticks_that_do_not_touch_on_a_phone(low, ratio, durations):
    axis = Axis("Axis", "s", True, durations)
    x, y = scales_of(chart_of([low, low * ratio], [low, low * ratio], axis), axis)
    assert len(x.ticks) > 1 and len(y.ticks) > 1
    for (left, left_label), (right, right_label) in pairwise(x.ticks):
        gap_pixels = 254 * (x.shares([right])[0] - x.shares([left])[0])
        assert gap_pixels >= 7 * (len(left_label) + len(right_label)) / 2


def test_pictures_have_the_colours_of_the_pages(settings):
    css = (settings.ASSETS_DIR / "static/site.css").read_text()
    assert all(f"--{name}: {colour};" in css for name, colour in COLOURS.items())


def test_a_freeze_on_a_log_axis_is_at_a_foot_named_zero():
    chart = chart_of([1, 2, 3], [500, 0, 40], Axis("Speed", "MB/s", log=True))
    _, y = scales_of(chart, chart.x)
    assert (y.shares([0])[0], y.ticks[0]) == (0, (y.low, "0"))
    assert chart_figure(chart)["data"][0]["customdata"] == [500, 0, 40]

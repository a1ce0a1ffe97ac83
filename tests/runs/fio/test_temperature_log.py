import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.fio.records import Heat, HeatReading
from runs.fio.temperature_log import FILE_NAME, HEADER, parse_temperature_log, rows_text
from tests.logs import read
from tests.temperatures import overheating, write_files

COUNTER = st.none() | st.integers(0, 2**32 - 1)
READING = st.builds(
    HeatReading,
    st.integers(0, 10**8).map(lambda ms: ms / 1000),
    st.builds(Heat, st.integers(-40, 150), *[COUNTER] * 7),
)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(READING, min_size=1, max_size=4, unique_by=lambda each: each.seconds), st.data())
def test_a_log_that_is_cut_anywhere_keeps_its_whole_rows(readings, data):
    rows = rows_text("job", sorted(readings))
    kept = rows[: data.draw(st.integers(0, len(rows)))]
    found = parse_temperature_log(HEADER + kept).get("job", [])
    assert found == sorted(readings)[: kept.count("\n")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1,2,3\n", "lacks the header line"),
        (f"{HEADER}w,0,40\n", "has 3 columns in line 2"),
        (f"{HEADER}w,0,nan,,,,,,,\n", "no number for celsius in line 2"),
        (f"{HEADER}w,,40,,,,,,,\n", "no number for seconds in line 2"),
        (f"{HEADER}w,0,255,,,,,,,\n", "255 °C in line 2"),
    ],
)
def test_a_damaged_log_is_named_and_costs_no_other_figure(text, reason):
    reading = read(write_files() | {FILE_NAME: text.encode()})
    [skipped], [recording] = reading.skipped, reading.recordings
    assert skipped.file == FILE_NAME
    assert reason in skipped.reason
    assert recording.trace
    assert not recording.heat


def test_a_log_is_only_of_its_own_folder():
    files = {f"a/{name}": content for name, content in overheating().items()}
    files |= {f"b/{name}": content for name, content in write_files(stretches=[(9, 9)]).items()}
    found = {each.file[0]: bool(each.heat) for each in read(files).recordings}
    assert found == {"a": True, "b": False}

"""Text reports as people paste them into mail, forums, Markdown and CI logs."""

import html
import json
import quopri
import re
import textwrap
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.fio.records import InputError
from tests.logs import (
    FIO_OUTPUT,
    analyse,
    analyse_text,
    codes,
    fio_files,
    fio_text,
    speeds_mb,
    without_json,
    without_terse,
)

SAVED = {
    path.parent.name: path.read_text()
    for pattern in ("*/*.txt", "*/*.md")
    for path in sorted(FIO_OUTPUT.glob(pattern))
    if re.search(r"groupid=|%=", path.read_text())
}
# Each as it was saved, and each text report also without the JSON and terse lines that would win.
REPORTS = SAVED | {
    f"{form}, text only": without_terse(without_json(text))
    for form, text in SAVED.items()
    if "groupid=" in text and '"fio version"' in text
}
TEXT_ONLY = [form for form, text in REPORTS.items() if not re.search(r'%=|"fio version"', text)]
PREFIXES = [
    "> ",
    ">",
    ">> ",
    "> > ",
    "# ",
    "// ",
    "| ",
    "+",
    " * ",
    "bench_1  | ",
    "[stdout] ",
    "{number:6}\t",
    "{number}: ",
    "2026-03-01T10:00:{second:02}.{number:07}Z ",
    "12:10:{second:02} DEBUG| [stdout] ",
    "Mar  1 10:00:{second:02} nas fio[{number}]: ",
    "[{number:5}.{second:06}] ",
    "\x1b[32mINFO\x1b[0m {number:x} ",
]
labels = st.text("abzAZ019>#:.|@[]() _-", min_size=1, max_size=24).map("{} ".format)
prefixes = st.sampled_from(PREFIXES) | labels


@cache
def clean(form):
    return analyse_text(REPORTS[form])


def prefixed(text, prefix, indent=None):
    """`indent` replaces fio's own."""
    lines = [line if indent is None else indent + line.lstrip() for line in text.splitlines()]
    return "".join(
        prefix.format(number=number, second=number % 60) + line + "\n"
        for number, line in enumerate(lines, start=1)
    )


def test_every_form_of_text_is_tried():
    assert {"normal-text", "text-v2.2.10", "text-servers", "terse-v5"} <= REPORTS.keys()
    assert "fdatasync, text only" in TEXT_ONLY


@pytest.mark.parametrize("form", REPORTS)
def test_quoting_any_report_changes_nothing(form):
    assert analyse_text(prefixed(REPORTS[form], "> ")) == clean(form)


@pytest.mark.parametrize("prefix", PREFIXES)
def test_no_usual_prefix_changes_anything(prefix):
    assert analyse_text(prefixed(REPORTS["text-groups"], prefix)) == clean("text-groups")


@given(
    st.sampled_from(list(REPORTS)),
    st.lists(prefixes, max_size=2),
    st.sampled_from([None, "", "    ", "\t", "\xa0\xa0"]),
    st.sampled_from(["{}", "```text\n{}```\n", "Hi,\n\nhere it is:\n\n{}\nThanks\n"]),
    st.sampled_from(["\n", "\r\n", "  \n"]),
)
def test_quoting_indenting_and_prefixing_change_no_figure(form, layers, indent, frame, line_end):
    text = prefixed(frame.format(REPORTS[form]), "".join(layers), indent)
    assert analyse_text(text.replace("\n", line_end)) == clean(form)


def wrapped(text, width):
    lines = (
        textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        for line in text.splitlines()
    )
    return "\n".join(lines)


@given(st.sampled_from(TEXT_ONLY), st.integers(60, 90))
def test_a_mailers_line_wrapping_changes_no_figure(form, width):
    assert analyse_text(prefixed(wrapped(REPORTS[form], width), "> ")) == clean(form)


CARRIED = {
    "quoted-printable": lambda text: quopri.encodestring(text.encode()).decode(),
    "html": lambda text: html.escape(text).replace("  ", "&nbsp; ").replace("\n", "<br>"),
    "in a json string": lambda text: json.dumps({"changed": True, "stdout": text}),
    "as a json list": lambda text: json.dumps({"stdout_lines": text.splitlines()}, indent=2),
    "bold figures": lambda text: re.sub(r"(BW=\S+)", r"**\1**", text),
    "one long line": lambda text: " ".join(text.split()),
}


@pytest.mark.parametrize("carry", CARRIED.values(), ids=CARRIED)
@pytest.mark.parametrize("form", ["normal-text", "fdatasync, text only"])
def test_other_ways_of_carrying_text_change_no_figure(form, carry):
    assert analyse_text(carry(REPORTS[form])) == clean(form)


def test_quoted_json_reads_like_clean_json():
    text = fio_files("avg-5col")["result.json"].decode()
    assert analyse_text(prefixed(text, "2026-03-01T10:00:{second:02}Z ")) == analyse_text(text)


def only(text, pattern):
    return "".join(line for line in text.splitlines(True) if re.search(pattern, line))


def without(text, pattern):
    return "".join(line for line in text.splitlines(True) if not re.search(pattern, line))


@pytest.mark.parametrize(
    "cut",
    [
        lambda text: text,
        lambda text: without(text, "```|Disk"),
        lambda text: without(text, "Run status|WRITE"),
        lambda text: text.replace("pid=28791", "pid=28680"),
        lambda text: without(text, "```|Disk|Run status|WRITE").replace(":48:40", ":49:40", 1),
        lambda text: without(text, "```|Disk|Run status|bw=100MiB"),
        lambda text: only(text, "IOPS="),
        lambda text: only(text, "WRITE"),
    ],
    ids=["whole", "no remarks", "no sums", "same pid", "clock", "last sum", "totals", "sums"],
)
def test_runs_pasted_together_are_never_summed(cut):
    assert speeds_mb(analyse_text(cut(fio_text("two-pastes")))) == [105, 31]


def test_repeats_that_differ_by_little_all_count():
    lines = [f"write: IOPS=500, BW=501MiB/s ({mb}MB/s)(29.3GiB/60001msec)\n" for mb in (525, 526)]
    assert len(analyse_text("".join(lines))) == 2


def test_a_later_paste_does_not_take_the_first_ones_opening_lines():
    first = fio_text("carry-bug")
    second = first[first.index("job: (groupid") :].replace("pid=100", "pid=200")
    second = second.replace("avg=5320.00", "avg=5330.00")
    found = analyse_text(first + second)
    assert [each["workload"]["pattern"] for each in found] == ["write", None]


def test_runs_in_a_container_share_a_pid_but_stay_apart():
    results = without(fio_text("carry-bug"), r"g=0|fio-3|Starting")
    longer = results.replace("60001", "120002").replace("11255", "22510")
    assert len(analyse_text(results + longer.replace("10:00:00", "10:01:00"))) == 1
    assert len(analyse_text(results + longer.replace("10:00:00", "10:02:01"))) == 2


@pytest.mark.parametrize(("form", "mib"), [("text-status", 24), ("terse-status", 12)])
def test_of_running_totals_only_the_last_count(form, mib):
    (found,) = analyse_text(fio_text(form))
    assert found["write"]["bytes"] == mib * 2**20


def test_clones_add_up_even_with_a_remark_between_them():
    text = fio_text("text-clones").replace("\nfill: (groupid", "\nand then:\nfill: (groupid")
    (found,) = analyse_text(text)
    assert (found["write"]["bytes"], found["warnings"]) == (3 * 64 * 2**20, [])


def test_clones_that_were_left_out_are_made_up_from_the_sum():
    text = fio_text("text-clones")
    second = text.index("fill: (groupid", text.index("fill: (groupid") + 1)
    (found,) = analyse_text(text[:second] + "[...]\n" + text[text.index("Run status") :])
    assert found["write"]["bytes"] == pytest.approx(3 * 64 * 2**20, rel=0.005)
    assert (found["workload"]["jobs"], codes(found["warnings"])) == (3, {"report_incomplete"})
    assert codes(analyse_text(text[:second])[0]["warnings"]) == {"report_incomplete"}


def test_a_group_that_was_left_out_is_still_listed():
    text = fio_text("text-groups")
    first, second = analyse_text(text[: text.index("rand: (groupid")] + only(text, "Run|: bw="))
    assert (first["warnings"], codes(second["warnings"])) == ([], {"report_incomplete"})
    assert (second["test"], speeds_mb([second], "read")) == ("random-read", [86])


@given(st.sampled_from(["normal-text", "text-v2.2.10", "text-groups"]), st.data())
def test_leaving_out_detail_keeps_the_speeds(form, data):
    lines = REPORTS[form].splitlines(True)
    optional = [n for n, line in enumerate(lines) if not re.search("groupid|IOPS=|runt=", line)]
    dropped = data.draw(st.sets(st.sampled_from(optional)))
    found = analyse_text("".join(line for n, line in enumerate(lines) if n not in dropped))
    for got, wanted in zip(found, clean(form), strict=True):
        for name in filter(wanted.get, ("read", "write")):
            speed = wanted[name]["bytes_per_second"]
            assert got[name]["bytes_per_second"] == pytest.approx(speed, rel=0.005)


@pytest.mark.parametrize(
    ("figures", "megabytes"),
    [
        ("BW=188MiB/s (197MB/s)(10.0GiB/60000msec)", 11_800),
        ("BW=24.8MiB/s (25.0MB/s)(39.0MiB/1575msec)", 40.9),
        ("BW=10.0MiB/s (11.5MB/s)(10.0GiB/1000000msec)", 11_500),
        ("BW=2619KiB/s (2682kB/s)(1.5GiB/600000msec)", 1609.2),
        ("BW=497MB/s (474MiB/s)(2992MB/6016msec)", 2992),
        ("BW=400Mibit/s (419Mbit/s)(50.0MiB/1001msec)", 52.43),
    ],
)
def test_bytes_come_from_the_most_exact_figure_that_is_right(figures, megabytes):
    (found,) = analyse_text(f"write: IOPS=100, {figures}")
    assert found["write"]["bytes"] == pytest.approx(megabytes * 1e6, rel=0.002)


@pytest.mark.parametrize(
    ("form", "size_bytes"), [("carry-bug", 11255 * 2**20), ("kb-base-1000", 2992 * 10**6)]
)
def test_the_count_of_blocks_makes_the_bytes_exact(form, size_bytes):
    assert analyse_text(fio_text(form))[0]["write"]["bytes"] == size_bytes


@pytest.mark.parametrize(
    "typed",
    [
        "$ sudo fio --name=fill --rw=write --bs=64k --numjobs=3 --sync=1 --filename=/dev/sdx\n",
        "# fio -filename /dev/sdx \\\n  -sync=dsync -name=fill \\\n  -rw=write | tee out\n",
        "$ cat a.fio\n[global]\nfilename=/dev/sdx\nsync=1\n\n[fill]\nrw=write\n$ fio a.fio\n",
    ],
)
def test_a_pasted_command_or_job_file_supplies_the_options(typed):
    (found,) = analyse_text(prefixed(typed + fio_text("text-clones"), "> "))
    workload = found["workload"]
    assert (workload["target"], workload["direct"], workload["flushes"]) == ("device", False, True)


@pytest.mark.parametrize("options", ["--name=other --rw=write", "--name=fill --rw=randread"])
def test_the_command_of_another_run_is_ignored(options):
    assert analyse_text(f"fio {options}\n{fio_text('text-clones')}") == clean("text-clones")


@pytest.mark.parametrize(
    "remark",
    [
        "I only get write: IOPS=571, BW=571MiB/s here.\n",
        only(fio_text("text-groups"), "write: IOPS"),
        only(fio_text("text-groups"), "READ"),
        "The other disk:\nsync (usec): min=305, max=19953, avg=1602.23, stdev=720.84\n",
    ],
    ids=["in a sentence", "its totals", "its sum", "another's flushes"],
)
def test_lines_quoted_around_a_report_change_nothing(remark):
    text = without(fio_text("text-groups"), "Disk|ios=")
    assert analyse_text(remark + text + remark) == clean("text-groups")


def test_latencies_alone_are_refused_with_what_is_missing():
    with pytest.raises(InputError, match="is part of a fio report; it needs a whole"):
        analyse_text(only(REPORTS["fsync, text only"], r"sync|th=\["))


def test_a_line_of_totals_that_is_cut_short_is_named():
    with pytest.raises(InputError, match=r"out.txt: has a line of totals .*BW=188MiB"):
        analyse_text(fio_text("carry-bug").partition("(197MB/s)(")[0])


@pytest.mark.parametrize("version", [2, 3, 4, 5])
def test_terse_output_agrees_with_the_same_runs_json(version):
    both = fio_text(f"terse-v{version}")
    (terse,), (exact,) = analyse_text(without_json(both)), analyse_text(both)
    assert terse["workload"]["queue_depth"] == exact["workload"]["queue_depth"]
    assert terse["workload"]["block_bytes"] == exact["workload"]["block_bytes"]
    for name in ("read", "write"):
        assert terse[name]["bytes_per_second"] == exact[name]["bytes_per_second"]
        for figure in ("mean", "p99", "max"):
            wanted = exact[name]["latency_seconds"][figure]
            assert terse[name]["latency_seconds"][figure] == pytest.approx(wanted, abs=1e-6)


def test_terse_clones_add_up_and_groups_stay_apart():
    fill, back = analyse_text(fio_text("terse-clones"))
    assert (fill["write"]["bytes"], back["read"]["bytes"]) == (8 * 2**20, 4 * 2**20)


def test_terse_runs_appended_to_one_file_stay_apart():
    first, second = fio_text("terse-status").splitlines()[:2]
    # Without disk statistics, only each job's share of its group shows that it ran alone.
    lines = (re.sub(r";\w+(;\d+){7};[\d.]+%$", "", line) for line in (second, first))
    assert len(analyse_text("\n".join(lines))) == 2


def test_a_terse_line_that_is_cut_short_is_named():
    with pytest.raises(InputError, match="terse output, cut short or broken in line 3"):
        analyse_text(fio_text("terse-clones")[:-400])


@given(st.sampled_from(list(REPORTS)), st.data())
def test_damaged_text_gives_figures_or_a_message(form, data):
    text = REPORTS[form]
    at = data.draw(st.integers(0, len(text) - 1))
    junk = data.draw(st.sampled_from(["", "0", "9" * 14, ";", "\n", "=", text[:at]]))
    damaged = text[:at] + junk + text[at + data.draw(st.sampled_from([0, 1, 40, 10**6])) :]
    try:
        assert json.dumps(analyse({"out.txt": damaged.encode()}), allow_nan=False)
    except InputError as error:
        assert "out.txt" in str(error)

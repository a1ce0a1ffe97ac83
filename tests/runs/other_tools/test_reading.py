import io
import json
import random
import subprocess
from pathlib import Path

import pytest

from runs.analysis.findings import find
from runs.analysis.measure import measure
from runs.fio.limits import Limits
from runs.fio.records import InputError
from runs.ingest.cleaning.public_copy import public_copy
from runs.other_tools.reader import read_results
from tests.archives import tarred, zipped
from tests.logs import LOG_NAME, MB, cliff_log, codes, sources_of, steps
from tests.private_files import PROMPT, SERIAL, SHELL, USER, leaks
from tests.tool_output import (
    CLIFF,
    CRYSTAL_5,
    CRYSTAL_8,
    DIRECT,
    FIO_TEXT,
    PASSED,
    SAMPLES,
    dd,
    f3read,
    f3write,
    h2testw,
    table,
    workbook,
)

GIB = 2**30
FIO_JSON = (Path(__file__).parents[2] / "fio_output/device-stalls/result.json").read_text()
TOTAL = "9+0 records in\n9+0 records out\n{} bytes (1 GB, 1 GiB) copied, {} s, 9 MB/s\n"


def as_files(given):
    if isinstance(given, dict):
        return given
    return {"pasted.txt": given.encode() if isinstance(given, str) else given}


def analysed(given, **limits):
    reading = read_results(sources_of(as_files(given)), Limits(**limits))
    return list(map(measure, reading.recordings))


def refusal(given, **limits):
    with pytest.raises(InputError) as error:
        analysed(given, **limits)
    return str(error.value)


def require_the_cliff(figures):
    curve = figures["curve"]
    assert curve["cliff"]["at_bytes"] == pytest.approx(10_000 * MB, rel=0.01)
    assert curve["burst_bytes_per_second"] == pytest.approx(500 * MB, rel=0.01)
    assert curve["sustained_bytes_per_second"] == pytest.approx(50 * MB, rel=0.01)
    assert not curve["stall_count"]


def test_crystaldiskmark_gives_its_rows_as_bursts_of_unknown_size():
    read, small, write, mixed = found = analysed(CRYSTAL_8)
    assert [each["test"] for each in (read, small, write)] == [
        *("sequential-read", "random-read", "other")
    ]
    assert all(codes(each["warnings"]) == {"burst_only"} and not each["curve"] for each in found)
    assert (write["write"]["bytes_per_second"], write["write"]["bytes"]) == (480 * MB, None)
    assert (write["workload"]["span_bytes"], write["workload"]["writes_zeros"]) == (GIB, True)
    assert small["read"]["iops"] == 10_000
    assert small["read"]["latency_seconds"]["mean"] == pytest.approx(99.5e-6)
    assert (mixed["workload"]["jobs"], mixed["mixed"]["bytes_per_second"]) == (16, 81_920_000)


def test_each_crystaldiskmark_report_in_a_paste_keeps_its_own_closing_lines():
    seven = CRYSTAL_8.replace("SEQ   ", "Sequential").replace("RND   ", "Random")
    found = analysed("".join(f"> {line}\n" for line in (seven + CRYSTAL_5).splitlines()))
    assert [each["workload"]["span_bytes"] for each in found] == [GIB] * 4 + [500 * 2**20] * 3
    assert found[-1]["write"]["bytes_per_second"] == 90 * MB


@pytest.mark.parametrize(
    "line",
    [
        "{} Bytes (1,0 GB, 1,0 GiB) kopiert, {},0 s, 99,5 MB/s",
        "{}\xa0octets (1,0 GB, 1,0 GiB) copiés, {} s, 99 MB/s",
        "скопировано {} байт (1,0 GB), {} c, 99 MB/c",
        "{} 字节 (1.0 GB, 1.0 GiB) 已复制，{} s，99 MB/s",
        "{} バイト (1.0 GB) コピーされました、 {} 秒、 99 MB/秒",
        "{} bytes (1.0GB) copied, {}.000000 seconds, 99.0MB/s",
        "  {} bytes (1 GB, 1 GiB) transferred {}.001s, 99 MB/s",
        "7+0 records out\n{} bytes transferred in {}.000 secs (99000000 bytes/sec)",
    ],
)
def test_dd_is_read_in_any_language_and_on_any_system(line):
    (figures,) = analysed(dd(line=line))
    assert (figures["tool"], figures["test"]) == ("dd", "sustained-write")
    require_the_cliff(figures)


@pytest.mark.parametrize("between", ["\n", " ", "^M", "\r\n"])
def test_dds_carriage_returns_may_have_become_anything(between):
    require_the_cliff(*analysed(dd().replace("\r", between).replace("\n", between)))


def test_what_the_real_dd_prints_is_read():
    command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=8"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    (figures,) = analysed(f"{' '.join(command)}\n{printed}")
    assert (figures["test"], figures["read"]["bytes"]) == ("other", 32_768)


def test_small_flushed_blocks_of_dd_give_a_sync_latency():
    (figures,) = analysed(f"dd if=x of=y bs=4k oflag=dsync\n{TOTAL.format(409_600, 0.5)}")
    assert (figures["test"], figures["sync"]["latency_seconds"]["mean"]) == ("sync-write", 0.005)


@pytest.mark.parametrize(
    ("command", "test", "said", "warned"),
    [
        ("dd if=/dev/zero of=x bs=1M", "other", {"direct": False, "writes_zeros": True}, set()),
        ("pv /dev/zero | dd of=/dev/rdisk4 bs=1m", None, {"writes_zeros": True}, set()),
        ("dd if=x of=y \\\n bs=1MB oflag=nocache,direct", None, {"block_bytes": MB}, set()),
        (
            "dd if=/dev/sdb of=/dev/null iflag=direct",
            "sequential-read",
            {"block_bytes": 512},
            set(),
        ),
        ("dd if=/dev/zero of=/dev/null iflag=direct", "other", {"engine": "null"}, set()),
        ("dd if=/dev/urandom of='a b' oflag=direct", None, {"target": "file"}, {"slow_source"}),
        ("dd if=/dev/stdin of=a oflag=direct", None, {"pattern": "write"}, {"slow_source"}),
        ("dd if=<(openssl enc </dev/zero) of=a oflag=direct", None, {}, {"slow_source"}),
        ("dd if=/dev/sda of=/dev/sdb oflag=direct", "other", {}, {"several_targets"}),
        ("ls", None, {"direct": None}, {"command_missing"}),
    ],
)
def test_the_command_says_what_dd_did(command, test, said, warned):
    (figures,) = analysed(dd(command=command))
    assert (figures["test"], codes(figures["warnings"])) == (test or "sustained-write", warned)
    assert said.items() <= figures["workload"].items()


def test_a_flush_at_the_end_makes_only_dds_total_true():
    (figures,) = analysed(dd(command="dd if=x of=y bs=1M conv=fsync"))
    assert (figures["curve"], figures["write"]["bytes"]) == (None, 20_000 * MB)


def test_the_last_progress_line_alone_makes_no_curve():
    (figures,) = analysed(f"{DIRECT}\n{dd().split(chr(13))[-1]}{TOTAL.format(20_010 * MB, 220.2)}")
    assert (figures["curve"], figures["write"]["seconds"]) == (None, 220.2)


def test_several_starts_of_dd_each_get_their_own_command():
    outputs = TOTAL.format(GIB, 2) + TOTAL.format(2 * GIB, 3)
    write, read = analysed(f"{DIRECT} && dd if=/dev/sdb of=/dev/null\n{outputs}")
    assert (write["write"]["bytes"], read["read"]["bytes"]) == (GIB, 2 * GIB)
    assert codes(analysed(f"{DIRECT}\n{outputs}")[1]["warnings"]) == {"command_missing"}


@pytest.mark.parametrize(
    ("ending", "warned"),
    [
        ("^C", {"interrupted"}),
        ("dd: error writing '/dev/sdb': Input/output error\n", {"io_error"}),
        ("dd: error writing '/dev/sdb': No space left on device\n", set()),
    ],
)
def test_how_dd_ended_is_noted(ending, warned):
    (figures,) = analysed(dd() + ending + TOTAL.format(20_010 * MB, 220.2))
    assert codes(figures["warnings"]) == warned


@pytest.mark.parametrize("form", [dd, table])
def test_a_freeze_is_a_stall(form):
    (figures,) = analysed(form(steps((20, 500), (100, 50), (6, 0), (100, 50)).tolist()))
    assert figures["curve"]["longest_stall_seconds"] == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(
    ("text", "stall_count"),
    [
        (table(), 0),
        (dd(), 0),
        (table(row="{}0,{}"), None),
        (table().replace("\n50,50.0\n51,50.0\n52,50.0", ""), None),
        (table([500] * 20 + [0] + [500] * 20, row="{}0,{}"), 1),
        (table(header="MB written,MB/s"), None),
        (dd(([0] * 9 + [500]) * 20), None),
        (f3write(speeds=[400] * 6 + [40] * 12), None),
    ],
    ids=range(8),
)
def test_stalls_are_unknown_where_the_steps_could_hide_them(text, stall_count):
    (figures,) = analysed(text)
    assert figures["curve"]["stall_count"] == stall_count
    assert (figures["curve"]["longest_stall_seconds"] is None) == (stall_count is None)


def test_dds_slow_large_blocks_are_no_stalls():
    (figures,) = analysed(dd([500] * 20 + ([0] * 9 + [500]) * 20))
    require_the_cliff(figures)


@pytest.mark.parametrize(
    ("text", "good_bytes", "bad_bytes"),
    [
        (f3write() + f3read(), 18 * GIB, 0),
        (f3write(left="15.00 GB") + f3read(1, 2), GIB, 2 * GIB),
        (f3read(4, 14) + f3read(), 4 * GIB, 14 * GIB),
        (h2testw(PASSED), None, 0),
        (h2testw("Warning: Only 1023 of 1024 MByte tested.", PASSED), GIB - 2**20, 0),
        (
            h2testw("1,0 MByte OK (2048 Sektoren)", "1 KByte DATEN VERLOREN (2 Sektoren)"),
            2**20,
            1024,
        ),
    ],
)
def test_good_and_lost_bytes_are_a_finding(text, good_bytes, bad_bytes):
    assert find(analysed(text))["verify"] == {"good_bytes": good_bytes, "bad_bytes": bad_bytes}


@pytest.mark.parametrize(
    "given",
    [
        f3write(),
        f3write(left="15.00 GB") + f3read(3),
        {"write.txt": f3write().encode(), "read.txt": f3read(3).encode()},
        "f3read --end-at=3 /media/card\n" + f3read(3),
        h2testw("Warning: Only 1000 of 30000 MByte tested.", PASSED),
    ],
)
def test_a_test_of_part_of_a_drive_does_not_pass_it(given):
    assert find(analysed(given))["verify"] is None


@pytest.mark.parametrize("line", ["Error writing file 'E:'", "Fehler beim Lesen der Datei 'E:'"])
def test_h2testw_does_not_pass_a_drive_that_gave_an_error(line):
    found = analysed(h2testw(line, PASSED))
    assert "io_error" in codes(found[0]["warnings"]) and not find(found)["verify"]


def test_the_units_of_f3_and_h2testw_are_binary():
    found = analysed(f3write() + f3read() + h2testw(PASSED))
    speeds = [(each["write"] or each["read"])["bytes_per_second"] for each in found]
    assert speeds == pytest.approx([8 * 2**20, 20 * 2**20, 16 * 2**20, 900 * 2**10])


def test_f3s_progress_on_a_terminal_is_left_out():
    text = f3write(speeds=[400] * 6 + [40] * 12)
    progress = "... 1.00% -- 9.00 MB/s" + "\b" * 18 + " " * 18 + "\b" * 18
    assert analysed(text.replace("... ", progress)) == analysed(text)


def test_f3s_speed_for_each_file_is_a_curve_unless_lines_were_left_out():
    text = f3write(speeds=[400] * 6 + [40] * 12)
    curve = analysed(text)[0]["curve"]
    assert curve["cliff"]["at_bytes"] == pytest.approx(6 * GIB, rel=0.01)
    assert curve["sustained_bytes_per_second"] == pytest.approx(40 * 2**20, rel=0.01)
    assert analysed(text.replace("Creating file 1", "..."))[0]["curve"] is None


def rows_of(header, row):
    return "\n".join([header, *(row(n, speed) for n, speed in enumerate(CLIFF, start=1))])


BY_BYTES = [(n / 2, 500 if n <= 20 else 50) for n in range(1, 41)]


@pytest.mark.parametrize(
    "given",
    [
        table(header="Zeit [s];Schreiben [MB/s]", row="{};{:.1f}").replace(".", ","),
        table(header="My review\n\nTime\tSpeed\ns\tMB/s", row="{}\t{:.2f}") + "\nAverage\t91\n",
        table(header="| time_s | write_mb_s |\n|---|---|", row="| {} | {} |"),
        table(header="seconds,MB/s,temperature", row="{},{:.0f},40"),
        rows_of("time (ms),Mbps", lambda n, speed: f'{n * 1000},"{speed * 8:,.1f}"'),
        rows_of("seconds,KiB/s", lambda n, speed: f"{n - 1},{speed * MB / 1024}"),
        rows_of("Time,MB/s", lambda n, speed: f"14:{n // 60:02}:{n % 60:02},{speed}"),
        rows_of("unix seconds,MB/s", lambda n, speed: f"{1_700_000_000 + n},{speed}"),
        "GB written,MB/s\n" + "".join(f"{size},{speed}\n" for size, speed in BY_BYTES),
        workbook([["A title"], [], ["Written (GB)", "MB/s"], *BY_BYTES]),
        {"all.zip": zipped({"curve.xlsx": SAMPLES["curve.xlsx"]})},
        {"all.tar.gz": tarred({"curve.xlsx": SAMPLES["curve.xlsx"]})},
    ],
    ids=range(12),
)
def test_a_table_is_a_curve_however_it_is_laid_out(given):
    (figures,) = analysed(given)
    assert (figures["tool"], figures["test"]) == ("table", "sustained-write")
    require_the_cliff(figures)


@pytest.mark.parametrize(
    "given",
    [
        table([0] * 10 + list(CLIFF) + [0] * 60),
        table(header="ElapsedSeconds,WriteMBps"),
        table(header="s,Min MB/s,Avg MB/s,Max MB/s", row="{0},1,{1},900"),
        table(header="s,Write MB/s,Average MB/s", row="{0},{1},300"),
        rows_of("Timestamp,MB/s", lambda n, mb: f"2026-01-05 14:{n // 60:02}:{n % 60:02},{mb}"),
        rows_of(
            "Time,Write Rate [MB/s],Total Host Writes [GB]",
            lambda n, mb: f"14:{n // 60:02}:{n % 60:02},{mb},{5000 + n}",
        ),
    ],
    ids=range(6),
)
def test_a_monitors_log_gives_only_the_write(given):
    (figures,) = analysed(given)
    require_the_cliff(figures)


def test_a_table_against_bytes_that_starts_late_gives_no_size_of_the_cache():
    (figures,) = analysed(table(header="GB written,MB/s", row="5{:03},{}"))
    assert figures["curve"]["cliff"]["at_bytes"] is None


def test_a_tables_columns_are_reads_writes_or_other_drives():
    text = table(header="s,read MB/s,write MB/s", row="{0},{1},{1}")
    read, write = analysed(text)
    assert (read["test"], read["curve"]["cliff"]) == ("sequential-read", None)
    assert write["drive_label"] is None
    drives = analysed(text.replace("read", "A").replace("write", "B"))
    assert [each["drive_label"] for each in drives] == ["drive 1", "drive 2"]


def test_a_table_that_lacks_its_first_rows_gives_no_size_of_the_cache():
    header, *rows = table().splitlines()
    assert analysed("\n".join([header, *rows[9:]]))[0]["curve"]["cliff"]["at_bytes"] is None


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (table(header="a,b"), "does not say what its numbers are"),
        (table(header="Block size (KB),MB/s"), "does not say what its numbers are"),
        (table(header="time,MB/s"), "no unit for “time”"),
        (table(header="s,Mb/s"), "bits or bytes"),
        (table(header="s;MB/s", row="{};1.500"), "thousands or decimals"),
        (table(row="{},{:.0f},5"), "row 2 has more cells"),
        (table().replace("\n7,500.0", "\n7,fast"), "row 8: “fast”"),
        (table().replace("\n7,", "\n2,"), "row 8: “seconds” must rise"),
        (table(header="s,GB,MB/s", row="{0},{0},{1}"), "do not add up"),
        (SAMPLES["curve.xlsx"][:900], "damaged XLSX"),
        (f3read(1, 2).partition("Average")[0], "without its last line"),
        (CRYSTAL_8.replace("[Read]", ""), "without the [Read]"),
        (CRYSTAL_8.replace("CrystalDiskMark 8.0.4", "KDiskMark (3.1.4)"), "from KDiskMark"),
        ("[Read]\nSequential   1 MiB (Q=  8, T= 1):   500.000 MB/s", "from KDiskMark"),
        (" Timing cached reads:   9 MB in  2.00 seconds = 4.50 MB/sec", "from hdparm"),
        ("fio Disk Speed Tests (Mixed R/W 50/50):\nRead | 9 MB/s (2k)", "from yabs"),
        ("Device   tps  MB_read/s  MB_wrtn/s\nsda  1.0  2.0  3.0", "from iostat"),
        ("Command Line: C:\\diskspd.exe -d60 test.dat", "from DiskSpd"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a screenshot"),
        ("sent 1234 bytes  received 35 bytes  2,538.00 bytes/sec", "nor a result"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_refusal_names_the_file_and_the_cause(given, cause):
    assert "pasted.txt: " in refusal(given)
    assert cause in refusal(given)


@pytest.mark.parametrize("name", ["dd.txt", "curve.csv", "curve.xlsx"])
@pytest.mark.parametrize("limit", ["json_bytes", "unpacked_bytes", "log_seconds", "curve_points"])
def test_the_limits_on_size_apply(name, limit):
    assert f"MAX_{limit.upper()}" in refusal({name: SAMPLES[name]}, **{limit: 100})


def test_a_workbook_counts_as_large_as_it_unpacks():
    content = SAMPLES["curve.xlsx"]
    assert "MAX_JSON_BYTES" in refusal(content, json_bytes=2 * len(content))


@pytest.mark.parametrize("report", [FIO_TEXT, FIO_JSON], ids=["text", "json"])
def test_one_file_may_hold_a_fio_report_and_another_tools_output(report):
    (alone,) = analysed(report)
    for text in (report + f3read(4, 5), f3read(4, 5) + report):
        by_fio, by_f3 = analysed(text)
        assert (by_fio["write"], by_f3["verified"]["bad_bytes"]) == (alone["write"], 5 * GIB)
    assert analysed(report + "\navg-cpu:  %user\n") == [alone]


def test_fios_files_and_others_are_read_side_by_side():
    found = analysed({LOG_NAME: cliff_log(), "dd.txt": SAMPLES["dd.txt"]})
    assert [each["tool"] for each in found] == ["fio", "dd"]


@pytest.mark.parametrize("seed", range(10))
def test_any_cliff_is_found_alike_in_dds_totals_and_in_a_table(seed):
    chance = random.Random(seed)
    fast, seconds = chance.uniform(100, 3000), chance.randint(8, 80)
    slow = fast * chance.uniform(0.05, 0.5)
    speeds = steps((seconds, fast), (chance.randint(40, 200), slow), noise=0.03, seed=seed).tolist()
    for form in (dd, table):
        (figures,) = analysed(form(speeds))
        assert figures["write"]["bytes"] == pytest.approx(sum(speeds) * MB, rel=0.005)
        curve = figures["curve"]
        assert curve["cliff"]["at_seconds"] == pytest.approx(seconds, abs=1.5)
        assert curve["sustained_bytes_per_second"] == pytest.approx(slow * MB, rel=0.04)


def damaged(content, chance):
    content = bytearray(content[:1500] if content[:2] != b"PK" else content)
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(content))
        scrap = chance.choice(
            [b"", b"0", b"9" * 14, b"\n", b",", b".", b"-", b'"', b"e99", b"\xff"]
        )
        content[start : start + chance.randint(0, 12)] = scrap
    return bytes(content)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_finite_figures_or_a_refusal(name):
    chance, outcomes = random.Random(name), []
    for _ in range(15):
        try:
            found = analysed({name: damaged(SAMPLES[name], chance)})
        except InputError as error:
            outcomes.append(f"{name}: " in str(error))
        else:
            outcomes.append(bool(json.dumps([found, find(found)], allow_nan=False)))
    assert all(outcomes)


@pytest.mark.parametrize(
    "content",
    [
        f"{SHELL}{CRYSTAL_8}Comment: {SERIAL}\n{PROMPT}",
        SHELL + dd(command=f"dd if=/home/{USER}/x of=/dev/disk/by-id/ata-{SERIAL} oflag=direct"),
        f"{PROMPT}dd if=/dev/zero of='/media/{USER}/a b' bs=${USER}\n^C{TOTAL.format(GIB, 2.5)}",
        f"{DIRECT}\n{TOTAL.format(GIB, 2)}{TOTAL.format(2 * GIB, 3)}",
        f"{PROMPT}f3write /media/{USER}\n{f3write(speeds=[400] * 6 + [40] * 12)}{SHELL}"
        f"{PROMPT}f3read /media/{USER} -e 9\n{f3read(4, 5)}",
        SHELL + h2testw("Warning: Only 1023 of 1024 MByte tested.", PASSED) + f3read(),
        table(header=f"{SERIAL}\ns;{SERIAL} MB/s;{USER} read MiB/s;note", row="{0};{1};7;" + USER),
        rows_of(f"Time,{USER} MB/s", lambda n, speed: f"14:{n // 60:02}:{n % 60:02},{speed}"),
        workbook([[SERIAL], ["Written (GB)", f"{USER} MB/s"], *BY_BYTES]),
        f"{FIO_TEXT}{SHELL}{dd()}",
        f"{FIO_JSON}\n{SHELL}{f3read(4, 5)}",
    ],
    ids=range(11),
)
def test_the_public_copy_has_the_same_figures_and_nothing_private(content):
    sources = sources_of({f"{USER}/{SERIAL}.{USER}": as_files(content)["pasted.txt"]})
    reading = read_results(sources, Limits())
    with public_copy(sources, reading, Limits(), io.BytesIO()) as copy:
        public = {each.name: each.open().read() for each in copy.sources}
    shown = analysed(public)
    assert not leaks(f"{public} {shown}")
    for original, copied in zip(map(measure, reading.recordings), shown, strict=True):
        assert original | {"name": "", "file": ""} == copied | {"name": "", "file": ""}

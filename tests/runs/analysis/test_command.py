import io
import json
import subprocess
import sys

import pytest

from runs.analysis.command import main
from tests.logs import FIO_OUTPUT, bandwidth_log, json_job, json_report
from tests.programs import require


def test_the_table_shows_the_cliff_and_a_sparkline(capsys):
    assert main([str(FIO_OUTPUT / "device-cliff")]) == 0
    printed = capsys.readouterr().out
    assert "after 1.07 GB" in printed
    assert "██" in printed


def test_many_measurements_become_one_row_each(capsys):
    assert main([str(FIO_OUTPUT)]) == 0
    assert "Measurement" in capsys.readouterr().out


def test_a_missing_path_is_named(tmp_path, capsys):
    assert main([str(tmp_path / "absent")]) == 1
    assert "absent: no such file" in capsys.readouterr().err


def test_it_loads_no_django_and_writes_nothing(tmp_path):
    script = (
        "import atexit, sys; from benchcatalog.cli import main;"
        "atexit.register(lambda: print('django' in sys.modules, file=sys.stderr)); main()"
    )
    command = [sys.executable, "-c", script, "analyze", "--json", FIO_OUTPUT / "avg-5col"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["measurements"][0]["write"]["bytes"] == 60751872
    assert (done.stderr, list(tmp_path.iterdir())) == ("False\n", [])


@pytest.mark.slow
@pytest.mark.parametrize("output_format", ["json", "json+", "normal"])
def test_output_of_the_installed_fio(output_format, tmp_path, capsys):
    # Not --rate, which makes up for a busy host's delay in a burst that the log can miss.
    job = "--name=w --rw=write --bs=64k --size=4m --numjobs=2 --thinktime=15ms --ioengine=null"
    logs = f"--write_bw_log=w --log_avg_msec=100 --output=out --output-format={output_format}"
    subprocess.run([require("fio", "fio"), *job.split(), *logs.split()], cwd=tmp_path, check=True)
    assert main(["--json", str(tmp_path)]) == 0
    (found,) = json.loads(capsys.readouterr().out)["measurements"]
    assert (found["write"]["bytes"], found["workload"]["jobs"]) == (8 * 2**20, 2)
    assert found["curve"]["cliff"] is None


def test_it_names_the_file_and_gives_the_verdict(capsys):
    assert main([str(FIO_OUTPUT / "device-cliff")]) == 0
    printed = capsys.readouterr().out
    assert "device-cliff/result.json" in printed
    assert "Writes 1.07 GB at " in printed


def test_a_write_that_flushes_gets_no_verdict_on_its_cache(tmp_path, capsys):
    (tmp_path / "w.json").write_bytes(json_report(json_job(bs="4k", mb=10, fdatasync="1")))
    (tmp_path / "w_bw.1.log").write_bytes(bandwidth_log([1] * 10))
    assert main([str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "Over time" in printed
    assert "cliff" not in printed.lower()


def test_a_sync_write_leads_with_its_flushes(capsys):
    assert main([str(FIO_OUTPUT / "fdatasync")]) == 0
    printed = capsys.readouterr().out
    assert printed.index("Sync latency  mean 5.01 ms") < printed.index("Write ")


@pytest.mark.parametrize("forms", [["stonewall"], ["stonewall", "fsync", "mixed-rw"]])
def test_an_ascii_terminal_gets_stand_ins(forms, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main([str(FIO_OUTPUT / form) for form in forms]) == 0
    printed = terminal.detach().getvalue()
    assert b"18.3 us" in printed
    assert b"stonewall/result.json" in printed
    assert b"?" not in printed

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image

from benchcatalog.operations.analyze import main
from tests.logs import FIO_OUTPUT, LOG_NAME, bandwidth_log, cliff_log, json_job, json_report


@pytest.fixture
def folder(tmp_path):
    def make(name, files):
        (tmp_path / name).mkdir(parents=True)
        for file, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            (tmp_path / name / file).write_bytes(data)
        return tmp_path / name

    return make


@pytest.fixture
def words_in_chart(tmp_path):
    def draw(*arguments):
        assert main(["--chart", str(tmp_path / "out.svg"), *map(str, arguments)]) == 0
        texts = ElementTree.parse(tmp_path / "out.svg").findall(".//{*}text")
        return " ".join(each.text for each in texts)

    return draw


def test_one_result_has_its_title_cliff_and_source(words_in_chart, capsys):
    words = words_in_chart("--json", FIO_OUTPUT / "device-cliff")
    assert "device-cliff: Write speed" in words and "Cliff at 1.07 GB" in words
    assert "Source: device-cliff" in words and str(FIO_OUTPUT) not in words
    assert json.loads(capsys.readouterr().out)["measurements"]


def test_several_results_are_told_apart_and_other_tests_left_out(words_in_chart, folder, capsys):
    one = folder("<one>/run", {LOG_NAME: cliff_log()})
    random_writes = {"randwrite-iodepth-1-numjobs-1_bw.1.log": bandwidth_log([9] * 30)}
    two = folder("two/run", {LOG_NAME: bandwidth_log([100] * 30)} | random_writes)
    words = words_in_chart("--title", "Mine & yours", one, two)
    assert words.startswith("Mine & yours") and "<one>/run two/run" in words
    assert "two/run: No cliff within the 3" in words
    assert "leaves out 1 of 3: two/run/randwrite" in capsys.readouterr().err


def test_the_picture_says_what_is_wrong_with_a_result(words_in_chart):
    assert (
        "interrupted"
        in words_in_chart("--title", "A", FIO_OUTPUT / "interrupted").split("Source")[0]
    )


def test_what_cannot_be_drawn_or_written_is_said(folder, tmp_path, capsys):
    logs = [folder(str(number), {LOG_NAME: cliff_log(slow=50 + number)}) for number in range(9)]
    report = folder("report", {"out.json": json_report(json_job())})
    for file, paths, cause in [
        ("out.svg", [report], "no result has a usable speed over time"),
        ("out.svg", logs, "these are 9 curves"),
        ("absent/out.svg", logs[:1], "No such file"),
    ]:
        assert main(["--json", "--chart", str(tmp_path / file), *map(str, paths)]) == 1
        assert f"out.svg was not written: {cause}" in capsys.readouterr().err
        assert not (tmp_path / file).exists()


def test_a_forgotten_file_name_overwrites_no_result(folder, capsys):
    log = folder("one", {LOG_NAME: cliff_log()}) / LOG_NAME
    with pytest.raises(SystemExit):
        main(["--chart", str(log), str(log)])
    assert "must end in .svg or .png" in capsys.readouterr().err


@pytest.mark.slow
def test_a_png_needs_no_settings_no_data_folder_and_nothing_of_unix(tmp_path):
    lacking = ["django.conf", "fcntl", "pwd", "grp", "resource", "termios"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({lacking}));"
        "from benchcatalog.cli import main; main()"
    )
    arguments = ["analyze", "--chart", "out.PNG", FIO_OUTPUT / "device-cliff"]
    command = [sys.executable, "-c", script, *arguments]
    subprocess.run(command, cwd=tmp_path, env={"HOME": tmp_path}, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["out.PNG"]
    with Image.open(tmp_path / "out.PNG") as image:
        assert (image.format, image.width) == ("PNG", 1200)

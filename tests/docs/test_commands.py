"""The manual's examples, really run: page by page, on a throwaway site and on loop devices."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

import httpx
import pytest

from tests.archives import tarred
from tests.docs.manual import GUIDES, REPOSITORY, examples
from tests.logs import LOG_NAME, cliff_log
from tests.programs import require
from tests.rig.loops import MIB, disk_image, loop_device
from tests.rig.site import Api, Site
from tests.runs.hosts.steps import BAY1
from tests.runs.worker.check.rig import mounted

pytestmark = pytest.mark.slow
DRIVE = "kingston-a400-120gb"

# test_references.py checks the flags and the make targets of these.
PASSED_OVER = {
    "installs software": r"(apt|git|install|cp|python3 -m venv|\S*pip) ",
    "needs Docker or systemd": r"(docker|systemctl|journalctl) ",
    "runs the tests or the benchmarks, or installs first": r"make |\S*python -m benchmarks",
    "would open this machine's own disks": r"benchcatalog measure$",
    "would listen on a fixed port of every address": r"python -m http.server ",
}
# Anything else fails the test, so that no new example runs before someone has thought about it.
RUNNABLE = r"(\w+=\S+ )*(benchcatalog|curl|dd|fio|mkdir|unzip) |auth=|TOKEN=\$\(benchcatalog "
# What a page's examples must print, beyond ending well.
PRINTED = {
    "docs/api.md": [
        r"done  \{'ranked': True,",
        r"example-one-120gb 49999\d+\.\d+ 0\.3198",
        r'\{"added":2,',
        r"example-one-120gb +False +(4\.99|49999|5\.00)",
        r"\nranked\n",
    ],
    "docs/test-hosts.md": [r'"state":"queued"'],
}


def to_run(page):
    """A command of ours that an earlier page has word for word is run only there."""
    earlier = {code for each in GUIDES[: GUIDES.index(page)] for _, code in _runnable(each)}
    return [
        (language, code)
        for language, code in _runnable(page)
        if not (code.startswith("benchcatalog") and code in earlier)
    ]


def _runnable(page):
    for language, code in examples(page):
        if language == "sh":
            code = re.sub(r"\S*/bin/benchcatalog ", "benchcatalog ", code.removeprefix("sudo "))
            if any(re.match(pattern, code) for pattern in PASSED_OVER.values()):
                continue
        yield language, code


class Reader:
    """Someone who follows a page, in a folder on a loop device that holds the files it names."""

    def __init__(self, site, folder, scratch):
        self.site, self.folder, self.scratch = site, folder, scratch
        self.env = site.env | {
            "PATH": f"{Path(sys.executable).parent}:{site.env['PATH']}",
            "SITE": site.url,
            "TOKEN": site.api().http.headers["Authorization"].removeprefix("Token "),
            "CURL_HOME": str(scratch),
            "XDG_STATE_HOME": str(scratch / "state"),
        }
        (scratch / ".curlrc").write_text("fail-with-body\n")

    def run(self, language, code):
        if language == "python":
            return self._output([sys.executable, "-c", code], code)
        assert re.match(RUNNABLE, code), f"neither run nor passed over: {code}"
        with ExitStack() as stack:
            command = self._made_safe(code, stack)
            if "benchcatalog serve" in command:
                return self._serve(command)
            return self._shell(command)

    def _made_safe(self, code, stack):
        """With the test's own site, folders and disk in place of the page's, and smaller sizes."""
        for placeholder, ours in {
            "https://catalog.example": self.site.url,
            "--drive SLUG": f"--drive {DRIVE}",
            "-d drive=example-one-120gb": f"-d drive={DRIVE}",
            "raw/PATH": "'raw/*'",
            "/mnt/data": ".",
            "/srv/catalog": "$BENCHCATALOG_DATA_DIR",
            "~/catalog": "$BENCHCATALOG_DATA_DIR",
            "--size=20000000000": "--size=20000000",
            "count=20480": "count=4",
        }.items():
            code = code.replace(placeholder, ours)
        elsewhere = re.findall(r"""(?:^|[\s=@<>"'])((?:/|~|\.\.)\S*)""", code)
        assert set(elsewhere) <= {"/dev/sdX"}, f"leaves the test's folder: {code}"
        if code.startswith("curl") or "--catalog" in code:
            hosts = set(re.findall(r"\w+://[^/\s]+|\$SITE", code))
            assert hosts and hosts <= {self.site.url, "$SITE"}, f"asks another site: {code}"
        if "benchcatalog check" in code and "--deploy" not in code:
            return f"{code} --size 16MB --yes --backed-up"
        if re.search("benchcatalog (measure|list_devices)", code):
            loop = stack.enter_context(loop_device(disk_image(self.scratch / "disk.img")))
            if "list_devices" in code:
                return f"{code} {loop.path}"
            answers = f"--rest-seconds 0 --confirm-erase {loop.identity} --drive 'Testco Loop'"
            return f"{code.replace('/dev/sdX', str(loop.path))} {answers}"
        assert not elsewhere, f"has no loop device for its disk: {code}"
        if "benchcatalog restore" in code:
            return f"BENCHCATALOG_DATA_DIR={Site(self.scratch / 'empty').data_dir} {code}"
        return code

    def _shell(self, command):
        """The variables that it sets last until the end of the page."""
        saved = self.scratch / "variables"
        printed = self._output(["bash", "-aec", f"{command}\nenv -0 >{saved}"], command)
        self.env = dict(each.split("=", 1) for each in saved.read_text().split("\0")[:-1])
        return printed

    def _serve(self, command):
        settings, _, flags = command.partition("benchcatalog serve")
        variables = dict(each.split("=", 1) for each in shlex.split(settings))
        variables.pop("BENCHCATALOG_DATA_DIR", None)
        with Site(Path(mkdtemp(dir=self.scratch)), *shlex.split(flags), **variables) as served:
            return httpx.get(served.url).raise_for_status().text

    def _output(self, program, shown):
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(program, cwd=self.folder, env=self.env, timeout=300, **streams)
        assert done.returncode == 0, f"{shown}\n{done.stdout}\n{done.stderr}"
        return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), BENCHCATALOG_VISITOR_UPLOADS=True) as site:
        site.command("import_drives", REPOSITORY / "examples/drives.csv")
        api = site.api()
        api.run_in(api.upload(DRIVE, {LOG_NAME: cliff_log(slow=40)}).json()["id"], "done")
        # No worker runs, so an order only waits.
        host = Api(site.url, api.post("hosts/", name="bench1")["token"])
        device = BAY1 | {"identity": "EX0000000001", "size_bytes": 120 * 10**9}
        report = {"facts": {}, "devices": [device], "busy_run_ids": []}
        host.http.post("worker/report/", json=report).raise_for_status()
        yield site


@pytest.fixture(scope="module")
def volume(tmp_path_factory):
    image = tmp_path_factory.mktemp("volume") / "volume.img"
    image.touch()
    os.truncate(image, 1024 * MIB)
    with loop_device(image, "--direct-io=on") as loop:
        loop.make_file_system()
        with mounted(loop.path) as folder:
            yield folder


@pytest.fixture
def reader(site, volume, tmp_path):
    for program in ("curl", "fio", "unzip"):
        require(program, program)
    (folder := volume / tmp_path.name).mkdir()
    for name in ("examples", "tests"):
        (folder / name).symlink_to(REPOSITORY / name)
    # Each has its own speed, since the same files under two drives count for neither.
    results = ("results", "my-results", "first", "second", "old-results/CRUCIAL_MX500")
    for speed, name in enumerate(results, start=60):
        (folder / name).mkdir(parents=True)
        (folder / name / LOG_NAME).write_bytes(cliff_log(slow=speed))
    (folder / "run.tgz").write_bytes(tarred({LOG_NAME: cliff_log(slow_seconds=2200)}))
    (folder / "random.bin").write_bytes(bytes(4 * MIB))
    return Reader(site, folder, tmp_path)


def test_the_main_commands_are_among_those_that_are_run():
    found = "\n".join(code for page in GUIDES for _, code in to_run(page))
    commands = set(re.findall(r"benchcatalog (\w+)", found))
    assert commands >= {
        *("analyze", "check", "measure", "create_token", "import_runs", "import_archive"),
        *("import_drives", "export_drives", "export_site", "backup", "restore"),
    }
    assert all(to_run(page) for page in PRINTED)


@pytest.mark.parametrize("page", [page for page in GUIDES if to_run(page)])
def test_a_page_s_examples_work(reader, page):
    printed = "".join(reader.run(language, code) for language, code in to_run(page))
    for pattern in PRINTED.get(page, []):
        assert re.search(pattern, printed), printed

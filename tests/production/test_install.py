"""The installed package works far from the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

from tests.logs import LOG_NAME, MB, cliff_log
from tests.production.stack import REPOSITORY
from tests.programs import require
from tests.rig.site import Site

pytestmark = pytest.mark.slow
PACKAGES = ("benchcatalog", "drives", "runs")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_image_context(source):
    """Just what .dockerignore lets into the image."""
    source.mkdir()
    for line in (REPOSITORY / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            path = REPOSITORY / line[1:]
            (shutil.copytree if path.is_dir() else shutil.copy)(path, source / path.name)


def built_wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    [wheel] = source.glob("dist/*.whl")
    return wheel


def git_url(source):
    shutil.copy(REPOSITORY / ".gitignore", source)
    git = [require("git", "git"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--message=Test"]):
        run(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


def install(requirement, environment):
    """Dependencies are borrowed. Python skips .pth files there, so the checkout stays unseen."""
    venv.create(environment)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    flags = [
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-compile",
    ]
    run(environment / "bin/python", "-m", "pip", "install", *flags, requirement, cwd=environment)
    return packages


def installed_from(package, folder):
    folder.mkdir(exist_ok=True)
    copy_image_context(source := folder / "source")
    packages = install(package(source), folder / "venv")
    shutil.rmtree(source)
    return packages


def contents_of(packages):
    files = (path for name in PACKAGES for path in (packages / name).rglob("*") if path.is_file())
    return {str(path.relative_to(packages)): path.read_bytes() for path in files}


def test_an_install_from_a_wheel_or_git_serves_the_demo_and_analyses(tmp_path, monkeypatch):
    packages = installed_from(built_wheel, tmp_path)
    assert contents_of(installed_from(git_url, tmp_path / "git")) == contents_of(packages)
    monkeypatch.chdir(tmp_path)
    site = Site(tmp_path / "site", "--demo", from_scratch=True)
    site.program = tmp_path / "venv/bin/benchcatalog"

    script = f"for name in {PACKAGES}: print(*__import__(name).__path__)"
    folders = site.command("shell", "-v0", "-c", script).split()
    assert {Path(folder).parent for folder in folders} == {packages}
    for asset in ("templates/method.html", "static/site.css"):
        path = packages / "benchcatalog" / asset
        path.write_text(
            path.read_text().replace("{% endblock", "INSTALLED{% endblock") + "INSTALLED"
        )

    with site:
        for path in ("method/", "static/site.css"):
            assert "INSTALLED" in httpx.get(f"{site.url}/{path}").text
        best = httpx.get(f"{site.url}/api/v1/rankings/").json()["results"][0]["drive"]
        assert "<svg" in httpx.get(f"{site.url}/drives/{best}/", timeout=30).text

    (tmp_path / LOG_NAME).write_bytes(cliff_log())
    [found] = json.loads(site.command("analyze", "--json", LOG_NAME))["measurements"]
    assert found["curve"]["sustained_bytes_per_second"] == pytest.approx(50 * MB, rel=0.01)

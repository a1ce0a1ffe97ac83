"""Windows' Python, this package and a cross-built fio, under Wine. The slow parts are cached."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.programs import require_root

PROJECT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchcatalog-wine")
DEBIAN_PACKAGES = (
    *("wine", "wine64", "fuse3", "gcc", "dpkg-dev", "gcc-mingw-w64-x86-64-win32"),
    # fio writes no histogram log without it. Its own builds for Windows have it too.
    "libz-mingw-w64-dev",
)
# As its installer places it. It is not on the PATH.
FIO_FOLDER = "drive_c/Program Files/fio"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


def _install_debian_packages():
    listed = subprocess.run(["dpkg", "--status", *DEBIAN_PACKAGES], capture_output=True, text=True)
    if listed.stdout.count("Status: install ok installed") < len(DEBIAN_PACKAGES):
        run("apt-get", "update")
        asking_nothing = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        install = ("apt-get", "install", "--yes", "--no-install-recommends")
        run(*install, *DEBIAN_PACKAGES, env=asking_nothing)


def _cached(name, make):
    if not (kept := CACHE / name).exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            make(Path(scratch)).rename(kept)
    return kept


def _build_fio(folder):
    """From Debian's source, by the machine's own mirrors. apt's settings stay as they are."""
    form = ("--format", "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)")
    mirrors = run("apt-get", "indextargets", *form, "Origin: Debian", "Identifier: Packages")
    (folder / "sources.list").write_text("\n".join(set(mirrors.splitlines())) + "\n")
    (folder / "lists/partial").mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State::Lists": folder / "lists",
        "Dir::Cache": folder,
        "APT::Sandbox::User": "root",
    }
    apt = ("apt-get", *(f"-o{name}={value}" for name, value in settings.items()))
    run(*apt, "update")
    run(*apt, "source", "fio", cwd=folder)
    [source] = (each.parent for each in folder.glob("fio-*/configure"))
    options = ("--cc=x86_64-w64-mingw32-gcc", "--disable-native", "--disable-optimizations")
    run("./configure", *options, cwd=source)
    run("make", f"--jobs={os.cpu_count()}", "fio", cwd=source)
    return source / "fio.exe"


def _fetch_python(folder):
    run(sys.executable, "-m", __name__, folder / "python", cwd=PROJECT)
    return folder / "python"


async def _install_conda_python(folder):
    import rattler

    records = await rattler.solve(["conda-forge"], ["python=3.11"], platforms=["win-64", "noarch"])
    await rattler.install(records, folder, platform=rattler.Platform("win-64"), show_progress=False)


def pip_for(platforms, action, *arguments):
    """pip as another system would run it, with wheels alone."""
    other = [*(f"--platform={each}" for each in platforms), "--python-version=3.11"]
    run(sys.executable, "-m", "pip", action, *other, "--only-binary=:all:", *arguments)


def build_wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", "-d", folder, cwd=PROJECT)
    return next(folder.glob("*.whl"))


@dataclass(frozen=True)
class Wine:
    prefix: Path
    python: Path
    packages: Path

    @property
    def environment(self):
        return {name: os.environ[name] for name in ("PATH", "HOME")} | {
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            # NumPy needs Microsoft's C library, which comes with this Python.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d",
            "PYTHONPATH": f"Z:{self.packages}",
        }

    def start(self, *arguments, program=("-m", "benchcatalog"), env=None, **options):
        command = ["wine", self.python, *program, *arguments]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.prefix / "drive_c"} | streams | options
        environment = self.environment | (env or {})
        return subprocess.Popen(command, env=environment, **options)

    def benchcatalog(self, *arguments, **options):
        with self.start(*arguments, encoding="cp1252", **options) as process:
            output, errors = process.communicate(timeout=300)
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    @contextmanager
    def serving(self, **drives):
        """Wine finds its drives as it starts, and holds their folders until it ends."""
        links = {self.prefix / f"dosdevices/{letter}:": to for letter, to in drives.items()}
        for link, folder in links.items():
            link.symlink_to(folder)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            # Started apart, or Wine's services would hold the pipes of the first command.
            for command in (["wineserver", "--persistent"], ["wine", "winecfg", "-v", "win10"]):
                subprocess.run(command, env=self.environment, check=True, cwd="/", **quiet)
            yield
        finally:
            self.stop()
            for link in links:
                link.unlink()

    def stop(self):
        """Only the programs of this prefix."""
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.environment)


def set_up(folder, wheel):
    require_root("to install Wine and mount a paced disk")
    _install_debian_packages()
    wine = Wine(folder / "prefix", _cached("python", _fetch_python) / "python.exe", folder / "lib")
    pins = ("--constraint", PROJECT / "requirements.txt")
    # pip decides by this machine which packages only Windows needs.
    wanted = (wheel, "tzdata", "colorama")
    pip_for(["win_amd64"], "install", "--no-compile", "--target", wine.packages, *pins, *wanted)
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(["wine", "wineboot", "--init"], env=wine.environment, check=True, **quiet)
    wine.stop()
    # Wine gives letters to the machine's own devices, which no test may reach.
    for device in wine.prefix.glob("dosdevices/*::"):
        device.unlink()
        device.with_name(device.name[:-1]).unlink(missing_ok=True)
    (wine.prefix / FIO_FOLDER).mkdir()
    shutil.copy(_cached("fio.exe", _build_fio), wine.prefix / FIO_FOLDER)
    return wine


if __name__ == "__main__":
    asyncio.run(_install_conda_python(sys.argv[1]))
    # rattler's threads can crash an interpreter that shuts down in the usual way.
    os._exit(0)

"""The releases, taken from this repository's history."""

import subprocess
from pathlib import Path

import pytest

from tests.programs import require
from tests.rig.shared import made_once

RELEASE_COMMITS = {"0.1.0": "f96dd27", "0.2.0": "cd119e5"}
NO_HISTORY = "needs a clone that has the releases' commits: git fetch --unshallow"


def release_environment(version):
    """With these variables, `benchcatalog` is that release."""

    def unpack(folder):
        git = [require("git", "git"), "-C", Path(__file__).parents[2]]
        archive = subprocess.run([*git, "archive", RELEASE_COMMITS[version]], capture_output=True)
        if archive.returncode:
            pytest.skip(NO_HISTORY)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)

    # Without the second, `python -m` would find today's code in the current folder first.
    return {"PYTHONPATH": str(made_once(version, unpack)), "PYTHONSAFEPATH": "1"}

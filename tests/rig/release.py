"""Release 0.1.0, taken from this repository's history."""

import subprocess
from pathlib import Path

import pytest

from tests.programs import require

RELEASE_COMMIT = "f96dd27"
NO_HISTORY = f"needs a clone that has the commit {RELEASE_COMMIT}: git fetch --unshallow"


def release_environment(folder):
    """Unpacks the release there. With these variables, `benchcatalog` is that release."""
    git = [require("git", "git"), "-C", Path(__file__).parents[2], "archive", RELEASE_COMMIT]
    archive = subprocess.run(git, capture_output=True)
    if archive.returncode:
        pytest.skip(NO_HISTORY)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    # Or `python -m` would find today's code in the current folder first.
    return {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}

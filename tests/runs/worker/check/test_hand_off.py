import os
import subprocess

import pytest

from benchcatalog.cli import _standalone_module
from tests.programs import BENCHCATALOG


@pytest.mark.parametrize("flags", [["--deploy"], ["--fail-level=WARNING"], ["-t", "urls"], ["-v2"]])
def test_djangos_own_check_is_still_reached(flags):
    assert _standalone_module(["check", *flags]) is None


def test_check_stands_alone_and_names_a_missing_folder(tmp_path):
    command = [BENCHCATALOG, "check", "--yes", tmp_path / "missing"]
    listing_imports = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(command, env=listing_imports, capture_output=True, text=True)
    assert done.returncode == 1
    assert "missing does not exist" in done.stderr
    assert "numpy" in done.stderr
    assert "django" not in done.stderr

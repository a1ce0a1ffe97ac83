import subprocess
import sys
from importlib import import_module

import pytest

from runs.moved import MOVED


@pytest.mark.parametrize(("old", "homes"), MOVED.items())
def test_a_released_module_offers_what_moved_out_of_it(old, homes):
    released = import_module(old)
    for home in homes:
        defined = {
            name: found
            for name, found in vars(import_module(home)).items()
            if getattr(found, "__module__", None) == home and not name.startswith("_")
        }
        assert defined
        assert {name: getattr(released, name) for name in defined} == defined
        assert set(defined) <= set(released.__all__)
    assert not hasattr(released, "never_there")


def test_a_renamed_function_keeps_its_old_name():
    from runs.sweep import sweep

    from runs.upkeep import keep_up

    assert sweep is keep_up


def test_an_old_path_works_as_a_programs_first_import():
    script = "from benchcatalog.supervisor import Child; print(Child.__module__)"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "benchcatalog.serving.supervisor\n"

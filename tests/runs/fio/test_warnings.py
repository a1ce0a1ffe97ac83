from pathlib import Path

import pytest

from runs.fio.warnings import WarningCode

MANUAL = Path(__file__).parents[3] / "docs/formats.md"


@pytest.mark.parametrize("code", WarningCode)
def test_the_manual_says_what_each_code_means_for_a_figure(code):
    rows = [line.split("|") for line in MANUAL.read_text().splitlines() if line.startswith("| `")]
    assert [row[-2].strip() for row in rows if f"`{code}`" in row[1]] == [code.effect.value]

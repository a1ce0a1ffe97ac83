"""fio-plot, the baseline, in an environment of its own."""

import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

from benchmarks.processes import Cost, cost_of
from benchmarks.report import check

VERSION = "1.1.21"
ENVIRONMENT = Path(sys.prefix, f"fio-plot-{VERSION}")
PROGRAM = ENVIRONMENT / "bin/fio-plot"
# fio-plot finds logs only by bench-fio's names.
LOG_NAME = "write-iodepth-32-numjobs-1_bw.1.log"


def line_chart(folders: Sequence[Path], picture: Path) -> Cost:
    if not PROGRAM.exists():
        venv.create(ENVIRONMENT, with_pip=True)
        install = ["-m", "pip", "install", "--quiet", f"fio-plot=={VERSION}"]
        subprocess.run([ENVIRONMENT / "bin/python", *install], check=True, stdout=sys.stderr)
    picture.unlink(missing_ok=True)
    selection = ["-r", "write", "-t", "bw", "-d", "32", "-n", "1"]
    cost = cost_of(PROGRAM, "-g", "-T", "Simulated", "-o", picture, *selection, "-i", *folders)
    check(picture.exists(), f"fio-plot drew nothing: {cost.output}")
    return cost

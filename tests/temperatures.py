"""A simulated write that falls after 100 s and 50 GB, with a temperature log beside it."""

import numpy as np

from runs.fio.records import Heat, HeatReading
from runs.fio.temperature_log import FILE_NAME, HEADER, rows_text
from tests.logs import bandwidth_log, json_job, json_report, steps

FALL = ((100, 500), (300, 100))
WARMING = {0: 35, 100: 55, 400: 50}
PINNED = {0: 35, 100: 78, 400: 78}


def readings(celsius, every=2, until=400, limit=None, **counters):
    """`celsius` and each counter give their values at some seconds, with straight lines between."""

    def at(seconds, course):
        return int(np.ceil(np.interp(seconds, list(course), list(course.values()))))

    return [
        HeatReading(s, Heat(at(s, celsius), limit, **{k: at(s, v) for k, v in counters.items()}))
        for s in [*range(0, until, every), until]
    ]


def throttling_from(seconds):
    return {
        "light_throttles": {seconds: 0, seconds + 1: 1},
        "light_throttle_seconds": {seconds: 0, 400: 400 - seconds},
    }


def write_files(heat=(), stretches=FALL, name="sustained-write", **options):
    speeds = steps(*stretches)
    logs = {"write_bw_log": name, "log_avg_msec": "1000", "filename": "/dev/sdx"}
    job = json_job(name, mb=speeds.sum(), seconds=len(speeds), **logs | options)
    files = {f"{name}.json": json_report(job), f"{name}_bw.1.log": bandwidth_log(speeds)}
    return files | ({FILE_NAME: (HEADER + rows_text(name, heat)).encode()} if heat else {})


def overheating(**more):
    return write_files(readings(PINNED, limit=82, **throttling_from(99)), **more)

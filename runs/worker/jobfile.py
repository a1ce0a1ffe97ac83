"""A job as the text that fio reads."""

from runs.workloads.steps import Job

# fio keeps about 15 kB of RAM per histogram row and direction until the job ends. A drive this
# slow would cost 120 MB; faster ones cost less.
MAX_HISTOGRAM_ROWS = 8000
SLOW_DRIVE_BYTES_PER_SECOND = 50_000_000
FINE_LOG_MSEC = 250
LONG_JOB_SECONDS = 1800


def job_text(job: Job, filename: str, size_bytes: int) -> str:
    options = {
        "filename": filename,
        "allow_file_create": 0,
        # Forked jobs would outlive a killed fio and go on writing.
        "thread": 1,
        "ioengine": "libaio",
        "direct": 1,
        "rw": job.pattern,
        "bs": job.block_bytes,
        "iodepth": job.queue_depth,
        "numjobs": 1,
        "size": job.span_bytes(size_bytes),
        "ramp_time": 0,
        "randrepeat": 0,
        **_pattern_options(job),
        **_log_options(job, size_bytes),
    }
    return f"[{job.name}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())


def _pattern_options(job: Job) -> dict[str, int | str]:
    options: dict[str, int | str] = {}
    if job.limit_seconds:
        options |= {"runtime": job.limit_seconds, "time_based": int(job.repeats)}
    if job.write_share:
        options["refill_buffers"] = 1
    if job.pattern == "randrw":
        options["rwmixread"] = 50
    if job.pattern.startswith("rand"):
        # Visits every block once, without a map of them that would take 30 MB per terabyte.
        options |= {"random_generator": "lfsr", "norandommap": 1}
    return options


def _log_options(job: Job, size_bytes: int) -> dict[str, int | str]:
    longest_seconds = job.limit_seconds or size_bytes / SLOW_DRIVE_BYTES_PER_SECOND
    directions = 2 if job.pattern == "randrw" else 1
    histogram_msec = round(1000 * longest_seconds * directions / MAX_HISTOGRAM_ROWS)
    return {
        "write_bw_log": job.name,
        "write_lat_log": job.name,
        "write_hist_log": job.name,
        "log_avg_msec": log_window_msec(job),
        "log_hist_msec": max(log_window_msec(job), histogram_msec),
        "log_hist_coarseness": 3,
    }


def log_window_msec(job: Job) -> int:
    return 1000 if (job.limit_seconds or 0) > LONG_JOB_SECONDS else FINE_LOG_MSEC

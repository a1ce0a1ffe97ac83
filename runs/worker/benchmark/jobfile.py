"""A job as the text that fio reads."""

from math import ceil
from posixpath import join

from runs.worker.benchmark.tuning import HEADER_BYTES, Tuning
from runs.worker.devices.platforms import native
from runs.worker.devices.scratch import FILE_PREFIX, GROWING_FILE_BYTES, Target
from runs.worker.devices.system import fd_path
from runs.workloads.steps import KIB, Job

Options = dict[str, int | str]

# What fio holds in memory for each direction: a histogram, and a window's row in four logs.
HISTOGRAM_ROW_BYTES = 15_000
WINDOW_BYTES = 200
# However much memory there is, a drive this slow gets this many rows, so that uploads stay small.
MAX_HISTOGRAM_ROWS = 8000
SLOW_DRIVE_BYTES_PER_SECOND = 50_000_000
FINE_LOG_MSEC = 250
LONG_JOB_SECONDS = 1800
# In a part this small, the cache may be over within a second.
SHORT_PART_BYTES = 4 * 10**9
SHORT_PART_LOG_MSEC = 100
# Filling a smaller block takes less time than submitting it.
COSTLY_REFILL_BYTES = 64 * KIB
UNTUNED = Tuning()
STAMPED_BYTES = 4 * KIB
SECTOR_BYTES = 512


def job_text(job: Job, target: Target, tuning: Tuning = UNTUNED) -> str:
    size_bytes = target.size_bytes
    options = {
        **_target_options(job, target),
        "allow_file_create": 0,
        # Forked jobs would outlive a killed fio and go on writing.
        "thread": 1,
        "ioengine": native.FIO.engine,
        "direct": int(job.direct),
        "rw": job.pattern,
        "bs": job.block_bytes,
        "iodepth": job.queue_depth,
        "numjobs": 1,
        "ramp_time": 0,
        "randrepeat": 0,
        "lat_percentiles": 1,
        **_pattern_options(job, size_bytes),
        **_data_options(job, tuning),
        **_log_options(job, size_bytes, tuning),
    }
    return f"[{job.name}]\n" + "".join(f"{key}={value}\n" for key, value in options.items())


def _target_options(job: Job, target: Target) -> Options:
    # Without a descriptor, fio is started in the folder.
    path = "" if target.fd is None else fd_path(target.fd)
    span_bytes = job.span_bytes(target.size_bytes)
    if not target.is_folder:
        return {"filename": path, "size": span_bytes}
    # Else fio would remove a file that is too short, and make it anew at its full length.
    options: Options = {"create_on_open": 1} if target.grows and job.fills else {}
    if (count := len(target.file_names)) == 1:
        return options | {"filename": join(path, target.file_names[0]), "size": span_bytes}
    if job.fills:
        options |= {"filesize": GROWING_FILE_BYTES, "io_size": span_bytes}
    if path:
        # Without the dot, fio sees a link and no directory.
        options["directory"] = f"{path}/."
    return options | {
        "filename_format": f"{FILE_PREFIX}$filenum",
        "nrfiles": count,
        "file_service_type": "random" if job.pattern.startswith("rand") else "sequential",
    }


def _pattern_options(job: Job, size_bytes: int) -> Options:
    options: Options = {}
    if job.start_percent:
        options["offset"] = job.offset_bytes(size_bytes)
    if job.limit_seconds:
        options |= {"runtime": job.limit_seconds, "time_based": int(job.repeats)}
    if job.flushes:
        options |= native.FIO.flush_options
    if job.pattern == "randrw":
        options["rwmixread"] = 50
    if job.pattern.startswith("rand"):
        # Uniform at any size, and without a map of the blocks that takes 30 MB per terabyte.
        options |= {"random_generator": "tausworthe64", "norandommap": 1}
    return options


def _data_options(job: Job, tuning: Tuning) -> Options:
    if job.verifies:
        return _verify_options(job, tuning)
    if not job.write_share:
        return {}
    if job.stamps and tuning.refills_buffers:
        # Fresh random data too, with a header that holds the offset and no checksum.
        return {
            "verify": "meta",
            "verify_interval": STAMPED_BYTES,
            "verify_offset": stamp_place(tuning).start,
            "verify_state_save": 0,
            "do_verify": 0,
        }
    if tuning.refills_buffers or job.block_bytes < COSTLY_REFILL_BYTES:
        return {"refill_buffers": 1}
    # To alter a buffer, fio puts each sector's offset into it, so these are stamped as well.
    return {"refill_buffers": 0, "scramble_buffers": 1}


def stamp_place(tuning: Tuning) -> slice:
    """Where in each 4 KiB of a stamped write its offset stands."""
    if not tuning.refills_buffers:
        return slice(0, SECTOR_BYTES)
    # Never 0, which fio refuses.
    start = tuning.header_offset_bytes % STAMPED_BYTES or HEADER_BYTES
    return slice(start, start + HEADER_BYTES)


def _verify_options(job: Job, tuning: Tuning) -> Options:
    options: Options = {
        "verify": "crc32c",
        "verify_offset": tuning.header_offset_bytes % job.block_bytes,
        "verify_state_save": 0,
    }
    if job.write_share:
        return options | {"do_verify": 0, "end_fsync": 1}
    # Wrong data is counted. An I/O error ends the job, as the drive may only have come loose.
    return options | {"continue_on_error": "verify"}


def _log_options(job: Job, size_bytes: int, tuning: Tuning) -> Options:
    window_msec = log_window_msec(job, size_bytes, tuning)
    usual_msec = _logged_msec(job, size_bytes, SLOW_DRIVE_BYTES_PER_SECOND) / MAX_HISTOGRAM_ROWS
    affordable_msec = _affordable_msec(job, size_bytes, tuning, HISTOGRAM_ROW_BYTES)
    return {
        "write_bw_log": job.name,
        "write_lat_log": job.name,
        "write_hist_log": job.name,
        "log_avg_msec": window_msec,
        "log_hist_msec": max(window_msec, round(usual_msec), ceil(affordable_msec)),
        "log_hist_coarseness": 3,
    }


def log_window_msec(job: Job, size_bytes: int | None = None, tuning: Tuning = UNTUNED) -> int:
    usual_msec = 1000 if (job.limit_seconds or 0) > LONG_JOB_SECONDS else FINE_LOG_MSEC
    if size_bytes is None:
        return usual_msec
    is_part = job.end_percent - job.start_percent < 100 and not job.repeats
    if is_part and job.span_bytes(size_bytes) < SHORT_PART_BYTES:
        usual_msec = SHORT_PART_LOG_MSEC
    return usual_msec * max(
        1, ceil(_affordable_msec(job, size_bytes, tuning, WINDOW_BYTES) / usual_msec)
    )


def _affordable_msec(job: Job, size_bytes: int, tuning: Tuning, row_bytes: int) -> float:
    """The interval at which rows of this size take half of the memory for logs, at worst."""
    rows = tuning.log_memory_bytes / 2 / row_bytes
    return _logged_msec(job, size_bytes, tuning.slowest_bytes_per_second) / rows


def _logged_msec(job: Job, size_bytes: int, bytes_per_second: float) -> float:
    """The job's length at this speed, counted once for each direction."""
    seconds = job.limit_seconds or job.span_bytes(size_bytes) / bytes_per_second
    return 1000 * seconds * (2 if job.pattern == "randrw" else 1)

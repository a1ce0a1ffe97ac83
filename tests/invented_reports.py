"""fio's JSON for invented jobs, with only what the reader needs."""

import json

DEPTHS = (1, 2, 4, 8, 16, 32, 64)


def job(name, rw, *, iops=10_000, seconds=60, bs=4096, iodepth=1, errors=0, **options):
    count = round(iops * seconds)
    wait = {"min": 1, "max": 900_000_000, "mean": 1e9 * iodepth / iops, "N": count}
    totals = {"io_bytes": count * bs, "runtime": round(1000 * seconds), "total_ios": count}
    totals |= {"bw": iops * bs / 1024, "iops": iops, "lat_ns": wait, "clat_ns": wait}
    options = {
        "rw": rw,
        "bs": bs,
        "iodepth": iodepth,
        "direct": 1,
        "filename": "/dev/sdz",
    } | options
    idle = {"io_bytes": 0, "runtime": 0, "total_ios": 0, "bw": 0, "iops": 0}
    entry = {
        "jobname": name,
        "groupid": 0,
        "error": 84 if errors else 0,
        "job options": {key: str(value) for key, value in options.items()},
        "read": totals if "read" in rw else idle,
        "write": totals if "write" in rw else idle,
    }
    if "verify" in options:
        entry["total_err"] = errors
    if {"fsync", "fdatasync"} & options.keys():
        flush = {"min": 1, "max": 900_000_000, "mean": 0.9e9 / iops, "N": count}
        flush["percentile"] = {"99.000000": round(2e9 / iops)}
        entry["sync"] = {"total_ios": count, "lat_ns": flush}
        wait["mean"] *= 0.1
    return entry


def report(*jobs, before=""):
    return (before + json.dumps({"fio version": "fio-3.33", "jobs": jobs})).encode()


def one_job(rw, name="job", **options):
    return {f"{name}.json": report(job(name, rw, **options))}


def sweep(rw="randwrite", iops=10_000, depths=DEPTHS, **options):
    return {
        f"qd{depth}.json": report(
            job(f"qd{depth}", rw, iops=iops * depth, iodepth=depth, **options)
        )
        for depth in depths
    }


def verify(blocks=1000, bad_blocks=0):
    usual = {"bs": 2**20, "iodepth": 32, "iops": blocks / 10, "seconds": 10, "verify": "crc32c"}
    return one_job("write", "verify-write", **usual) | one_job(
        "read", "verify-read", errors=bad_blocks, continue_on_error="verify", **usual
    )


def rounds(*iops):
    return {
        f"steady-state-round-{number}.json": report(
            job(f"steady-state-round-{number}", "randwrite", iops=each, iodepth=32)
        )
        for number, each in enumerate(iops, start=1)
    }


def block_sweep(rw, mb_per_second_by_kib, iodepth=1, **options):
    """In bench-fio's folders."""
    return {
        f"sdz/{kib}k/{rw}-{iodepth}-1.json": report(
            job(
                "iotest",
                rw,
                iops=1e6 * mb / (1024 * kib),
                bs=1024 * kib,
                iodepth=iodepth,
                seconds=10,
                **options,
            )
        )
        for kib, mb in mb_per_second_by_kib.items()
    }

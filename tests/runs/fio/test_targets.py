"""Several drives or hosts are never added into one figure without a warning."""

import json

import pytest

from tests.logs import (
    FIO_OUTPUT,
    LOG_NAME,
    analyse,
    analyse_text,
    bandwidth_log,
    cliff_log,
    codes,
    fio_files,
    fio_text,
    json_job,
    json_report,
    read,
    speeds_mb,
    steps,
)

LVM = {"name": "dm-0", "write_ios": 9, "aggr_util": 90}


def two_jobs(first, second, disks=(), option="filename"):
    jobs = json_job("a", mb=800, **{option: first}), json_job("b", mb=1200, **{option: second})
    return analyse({"r.json": json_report(*jobs, disks=disks)})


def labels(measurements):
    return [each["drive_label"] for each in measurements]


@pytest.mark.parametrize(
    ("first", "second", "disks"),
    [
        ("/dev/sda", "/dev/sdb", ["sda", "sdb"]),
        ("/dev/sda1", "/dev/sdb1", []),
        ("/dev/nvme0n1", "/dev/nvme1n1", []),
        (r"\\.\PhysicalDrive1", r"\\.\PhysicalDrive2", []),
        ("/mnt/one/f", "/mnt/two/f", ["sda", "sdb"]),
    ],
)
def test_each_drive_gets_its_own_measurement(first, second, disks):
    found = two_jobs(first, second, disks)
    assert speeds_mb(found) == [80, 120]
    assert [(each["test"], each["warnings"]) for each in found] == [("sustained-write", [])] * 2
    assert len(set(labels(found))) == 2


@pytest.mark.parametrize(
    ("first", "second", "disks"),
    [
        ("/dev/sda1", "/dev/sda2", []),
        ("/dev/nvme0n1", "/dev/nvme0n2", ["nvme0n1", "nvme0n2"]),
        ("/mnt/one/f", "/mnt/one/g", []),
        ("f", "g", ["sda"]),
        ("/mnt/one/f", "/mnt/two/f", [LVM, "sda"]),
        ("/dev/vg/one", "/dev/vg/two", [LVM, "sda", {"name": "sdb", "write_ios": 0}]),
    ],
)
def test_files_and_parts_of_one_drive_add_up(first, second, disks):
    (found,) = two_jobs(first, second, disks)
    assert (speeds_mb([found]), found["warnings"], found["drive_label"]) == ([200], [], None)


@pytest.mark.parametrize(
    ("first", "second", "disks"),
    [
        ("/mnt/one/f", "/mnt/two/f", []),
        ("/dev/sda:/dev/sdb", "/dev/sda:/dev/sdb", []),
        ("/dev/md0", "/dev/md0", [LVM | {"name": "md0"}, "sda", "sdb"]),
        ("/raid/one/f", "/raid/two/f", [LVM | {"name": "md0"}, "sda", "sdb"]),
    ],
)
def test_a_sum_that_cannot_be_parted_is_flagged(first, second, disks):
    (found,) = two_jobs(first, second, disks)
    assert (found["test"], codes(found["warnings"])) == ("other", {"several_targets"})


def test_directories_part_like_files():
    assert speeds_mb(two_jobs("/mnt/a", "/mnt/b", ["sda", "sdb"], "directory")) == [80, 120]


def test_a_grouped_entry_that_hides_a_second_drive_is_flagged():
    grouped = json_job("a", filename="/dev/sdb", fields={"job_runtime": 20_000})
    by_disks = {"r.json": json_report(grouped, disks=["sda", "sdb"])}
    job_file = (
        b"[global]\nrw=write\ngroup_reporting\n[a]\nfilename=/dev/sda\n[b]\nfilename=/dev/sdb"
    )
    by_job_file = {"r.json": json_report(grouped), "job.fio": job_file}
    for files in (by_disks, by_job_file):
        assert "several_targets" in codes(analyse(files)[0]["warnings"])


def test_a_text_report_is_flagged_by_its_disk_statistics():
    text = fio_text("text-clones") + "  sdb: ios=0/900, merge=0/0, ticks=0/9, in_queue=9, util=9%\n"
    assert codes(analyse_text(text)[0]["warnings"]) == {"several_targets"}


def test_a_text_reports_groups_may_each_have_had_a_drive_but_not_on_a_raid():
    disk = "  {}: ios=0/900, merge=0/0, ticks=0/9, in_queue=9, util=9%{}\n".format
    found = analyse_text(fio_text("text-groups") + disk("sdb", ""))
    assert (labels(found), found[0]["warnings"]) == (["drive 1", "drive 2"], [])
    found = analyse_text(fio_text("text-groups") + disk("md0", ", aggrios=0/9,") + disk("sdb", ""))
    assert [codes(each["warnings"]) for each in found] == [{"several_targets"}] * 2


def test_each_drives_logs_make_its_own_curve():
    jobs = [
        json_job(name, mb=mb, filename=f"/dev/{drive}", write_bw_log="w")
        for name, drive, mb in [("a", "sda", 500), ("b", "sdb", 900), ("c", "sda", 200)]
    ]
    logs = {f"w_bw.{n}.log": bandwidth_log([mb] * 10) for n, mb in enumerate([50, 90, 20], 1)}
    found = analyse({"r.json": json_report(*jobs)} | logs)
    assert (speeds_mb(found), labels(found)) == ([70, 90], ["drive 1 (sda)", "drive 2 (sdb)"])
    assert all(each["curve"] and not each["warnings"] for each in found)


@pytest.mark.parametrize("keep", ["", ".log"], ids=["with the report", "logs alone"])
def test_each_server_gets_its_own_measurement_and_curve(keep):
    found = analyse({name: text for name, text in fio_files("two-hosts").items() if keep in name})
    assert sorted(speeds_mb(found)) == pytest.approx([21, 52], abs=1)
    assert all(each["curve"] for each in found)
    assert sorted(labels(found)) == ["drive 1", "drive 2"]


def test_servers_of_the_same_name_stay_apart_in_text():
    found = analyse_text(fio_text("text-servers"))
    assert (speeds_mb(found), labels(found)) == ([4, 2], ["drive 1", "drive 2"])
    assert {each["workload"]["pattern"] for each in found} == {"write"}


def test_a_servers_log_that_cannot_be_placed_is_not_counted_again():
    reading = read(fio_files("text-servers") | {"w_bw.1.log.10.0.0.1": bandwidth_log([4, 4])})
    assert len(reading.recordings) == 2
    assert "one of several servers" in reading.skipped[0].reason


def test_labels_and_names_hold_no_serial_number_or_path():
    found = two_jobs("/dev/disk/by-id/ata-X_SERIAL1", "/dev/disk/by-id/ata-X_SERIAL2-part1")
    assert labels(found) == ["drive 1", "drive 2"]
    assert "SERIAL" not in json.dumps(found)


def test_two_drives_folders_are_labelled_and_named_apart():
    found = analyse({f"all/{drive}/w_bw.1.log": cliff_log() for drive in ("cheap", "good")})
    assert [(each["name"], each["file"], each["drive_label"]) for each in found] == [
        ("cheap/w", "all/cheap/w_bw.1.log", "drive 1"),
        ("good/w", "all/good/w_bw.1.log", "drive 2"),
    ]


def test_the_folders_of_one_drives_sweep_are_one_drive():
    folders = ("sda/4k", "sda/1m", "sda/1m/run-1", "sda/1m/run-2")
    found = analyse({f"{folder}/{LOG_NAME}": cliff_log() for folder in folders})
    assert labels(found) == [None] * 4
    assert len({each["name"] for each in found}) == 4


def test_names_are_distinct_whatever_comes_together():
    names = [each["name"] for each in analyse(FIO_OUTPUT)]
    assert len(names) == len(set(names))


def test_a_job_ending_is_no_cliff():
    assert analyse(FIO_OUTPUT / "two-disks")[0]["curve"]["cliff"] is None
    logs = {"w_bw.1.log": bandwidth_log([100] * 60), "w_bw.2.log": bandwidth_log([40] * 200)}
    assert analyse(logs)[0]["curve"]["cliff"] is None


def test_a_cliff_after_a_job_has_ended_is_still_found():
    second = bandwidth_log(steps((100, 200), (200, 30)))
    (found,) = analyse({"w_bw.1.log": bandwidth_log([200] * 40), "w_bw.2.log": second})
    assert found["curve"]["cliff"]["at_seconds"] == pytest.approx(100, abs=1)


@pytest.mark.parametrize("folder", ["", "logs/"])
@pytest.mark.parametrize("suffix", ["", "-results"])
def test_logs_named_after_their_jobs_pair_with_a_text_report(folder, suffix):
    files = {
        "report.txt": fio_text("text-groups").encode(),
        f"{folder}seq{suffix}_bw.1.log": bandwidth_log([599] * 5, window_ms=10),
        f"{folder}rand{suffix}_bw.2.log": bandwidth_log([43] * 7, 100).replace(b", 1,", b", 0,"),
        f"{folder}rand{suffix}_bw.3.log": bandwidth_log([43] * 7, 100).replace(b", 1,", b", 0,"),
    }
    assert [each["curve"]["direction"] for each in analyse(files)] == ["write", "read"]

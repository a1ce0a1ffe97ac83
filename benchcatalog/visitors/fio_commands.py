"""The plain fio command for each system. It writes in the current folder, to no device."""

from typing import NamedTuple

TEST_FILE = "fio-check.tmp"
SIZE_GIB = 50
LONGEST_MINUTES = 30
RESULT_FILES = ("check.json", "check_bw.1.log", "check_lat.1.log")


class System(NamedTuple):
    name: str
    install: str
    own_options: str
    delete: str
    files: str = f"--filename={TEST_FILE}"

    @property
    def command(self) -> str:
        """One line, with nothing that sh, PowerShell or cmd would read for itself.

        It has one job, because a job that reads would have fio fill the file, and the cache, first.
        """
        return (
            f"fio --name=sustained-write {self.files} --size={SIZE_GIB}g "
            f"--runtime={LONGEST_MINUTES * 60} --rw=write --bs=1m --direct=1 {self.own_options} "
            "--refill_buffers=1 --thread=1 --unlink=1 --write_bw_log=check --write_lat_log=check "
            "--log_avg_msec=500 --lat_percentiles=1 --output-format=json --output=check.json "
            "--eta=always"
        )


SYSTEMS = [
    System(
        "Linux",
        "Install the package fio, as with sudo apt install fio.",
        "--ioengine=libaio --iodepth=32",
        f"rm {TEST_FILE}",
    ),
    # macOS lets one process have only 16 requests in flight. On some of its file systems, giving
    # the file its length beforehand writes zeros.
    System(
        "macOS",
        "Install it with brew install fio.",
        "--ioengine=posixaio --iodepth=16 --fallocate=none",
        f"rm {TEST_FILE}",
    ),
    # Making the file beforehand would write it full of zeros, and so use up the cache unseen.
    # The cost is that Windows lengthens a file one write at a time, so a burst may look lower.
    System(
        "Windows",
        "Install it with winget install fio.fio, and open a new PowerShell or cmd.",
        "--ioengine=windowsaio --iodepth=32 --fallocate=none",
        f"del {TEST_FILE}",
    ),
    # These write zeros to lengthen a file, take one write at a time, and hold no file of 4 GiB.
    System(
        "A stick, card or portable drive with exFAT or FAT32",
        "Most come formatted so. On any system, use this command in place of those above.",
        "--iodepth=1 --fallocate=none",
        "rm sustained-write.0.*",
        files="--nrfiles=100 --file_service_type=sequential --create_on_open=1",
    ),
]

"""Invented results in the layouts of other tools."""

import io
from itertools import accumulate

from openpyxl import Workbook

from tests.logs import MB, steps

CLIFF = steps((20, 500), (200, 50)).tolist()
DIRECT = "dd if=random.bin of=/dev/sdb bs=1M oflag=direct status=progress"
ENGLISH = "{} bytes (1.0 GB, 1.0 GiB) copied, {} s, 99 MB/s"

FIO_TEXT = (
    "job: (groupid=0, jobs=1): err= 0: pid=1: Mon Jan  5 10:00:00 2026\n"
    "  write: IOPS=100, BW=100MiB/s (105MB/s)(1000MiB/10000msec)\n"
)
CRYSTAL_8 = """\
CrystalDiskMark 8.0.4 x64
* MB/s = 1,000,000 bytes/s [SATA/600 = 600,000,000 bytes/s]

[Read]
  SEQ    1MiB (Q=  8, T= 1):   540.000 MB/s [    515.0 IOPS] < 15500.00 us>
  RND    4KiB (Q=  1, T= 1):    40.960 MB/s [  10000.0 IOPS] <    99.50 us>

[Write]
  SEQ    1MiB (Q=  8, T= 1):   480.000 MB/s [    457.8 IOPS] < 17400.00 us>
  RND    4KiB (Q= 32, T=16):     0.000 MB/s [      0.0 IOPS] <     0.00 us>

[Mix] Read 70%/Write 30%
  RND    4KiB (Q= 32, T=16):    81.920 MB/s [  20000.0 IOPS] <925000.25 us>

Profile: Default
   Test: 1 GiB (x5) <0Fill> [E: 12% (27/224GiB)]
   Date: 2025/03/01 9:00:00
"""
CRYSTAL_5 = """\
   Sequential Read (Q= 32,T= 1) :   140.000 MB/s
  Random Write 4KiB (Q= 32,T= 1) :    16.384 MB/s [  4000.0 IOPS]
        Sequential Write (T= 1) :    90.000 MB/s
  Test : 500 MiB [C: 26.4% (122.8/465.2 GiB)] (x5)  [Interval=5 sec]
"""


def dd(mb_per_second=CLIFF, command=DIRECT, line=ENGLISH):
    """A line for each second in which something was written, as dd prints them."""
    totals = accumulate(round(speed * MB) for speed in mb_per_second)
    moments = enumerate(zip(totals, mb_per_second, strict=True), start=1)
    lines = [line.format(total, second) for second, (total, speed) in moments if speed]
    return f"$ {command}\n" + "\r".join(lines) + "\n"


def table(mb_per_second=CLIFF, header="seconds,write MB/s", row="{},{:.1f}"):
    rows = (row.format(*each) for each in enumerate(mb_per_second, start=1))
    return "\n".join([header, *rows]) + "\n"


def workbook(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def f3write(files=18, left="0.00 Byte", speeds=None):
    ends = [f" Avg: {each:.2f} MB/s" for each in speeds] if speeds else [""] * files
    lines = (f"Creating file {n}.h2w ... OK!{end}" for n, end in enumerate(ends, start=1))
    ending = [f"Free space: {left}", "Average writing speed: 8.00 MB/s\n"]
    return "\n".join([f"Free space: {files}.00 GB", *lines, *ending])


def f3read(good=18, bad=0):
    return (
        "Validating file 1.h2w ... 2097152/        0/      0/      0\n"
        f"  Data OK: {good}.00 GB ({good * 2**21} sectors)\n"
        f"Data LOST: {bad}.00 GB ({bad * 2**21} sectors)\n"
        "Average reading speed: 20.00 MB/s\n"
    )


def h2testw(*lines):
    speeds = "Writing speed: 16.0 MByte/s", "Reading speed: 900 KByte/s"
    return "\n".join([*lines, *speeds, "H2testw v1.4\n"])


PASSED = "Test finished without errors."
SAMPLES = {
    "crystal-8.txt": CRYSTAL_8.encode("utf-16"),
    "crystal-5.txt": CRYSTAL_5.encode(),
    "dd.txt": dd().encode(),
    "f3.txt": (f3write(speeds=[400] * 6 + [40] * 12) + f3read(4, 14)).encode(),
    "h2testw.txt": h2testw(PASSED).encode(),
    "curve.csv": table().encode(),
    "curve.xlsx": workbook([["Time (s)", "Write (MB/s)"], *enumerate(CLIFF, start=1)]),
}

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drives.models import Drive
from drives.names.matching import DriveNames

CATALOG = [
    ("Kingston", "A400", 120, {"part_number": "SA400S37/120G"}),
    ("Crucial", "MX500", 500, {}),
    ("Crucial", "MX500", 1000, {"part_number": "CT1000MX500SSD1"}),
    ("Crucial", "P3", 1000, {}),
    ("Samsung", "970 EVO", 500, {}),
    ("Samsung", "860 PRO", 512, {}),
    ("ADATA", "Ultimate SU650", 240, {}),
    ("Western Digital", "Red SA500", 1000, {}),
    ("Seagate", "BarraCuda 510", 500, {}),
    ("Toshiba", "N300", 8000, {"other_names": "HDWG180; the big one"}),
]
DRIVES = [
    Drive(pk, manufacturer=maker, model=model, capacity_bytes=gb * 10**9, **more)
    for pk, (maker, model, gb, more) in enumerate(CATALOG, start=1)
]
NAMES = DriveNames(DRIVES)


@pytest.mark.parametrize(
    ("path", "folder", "drive"),
    [
        ("all/KINGSTON_A400/sdb", "all/KINGSTON_A400", "Kingston A400 120 GB"),
        ("Kingston/A400/120GB/sdb", "Kingston/A400/120GB", "Kingston A400 120 GB"),
        ("ssd_vs_hdd/A400/loop100/randrw100", "ssd_vs_hdd/A400", "Kingston A400 120 GB"),
        ("HPDL380/Kingston/A400/120", "HPDL380/Kingston/A400/120", "Kingston A400 120 GB"),
        *(
            (path, path, drive)
            for path, drive in {
                "KingstonA400": "Kingston A400 120 GB",
                "a400-2023-03-26.tgz": "Kingston A400 120 GB",
                "KINGSTON SA400S37120G": "Kingston A400 120 GB",
                "CT1000MX500SSD1": "Crucial MX500 1 TB",
                "MX500_1TB": "Crucial MX500 1 TB",
                "crucial mx500 500 GB": "Crucial MX500 500 GB",
                "CRUCIAL_MX500_500": "Crucial MX500 500 GB",
                "Samsung_SSD_860PRO-mixed-p420i": "Samsung 860 PRO 512 GB",
                "ADATA_SU650": "ADATA Ultimate SU650 240 GB",
                "WD_RED_SA500": "Western Digital Red SA500 1 TB",
                "HDWG180": "Toshiba N300 8 TB",
            }.items()
        ),
    ],
)
def test_a_folder_is_matched(path, folder, drive):
    match = NAMES.match_folder(path)
    assert (match.folder, str(match.drive)) == (folder, drive)


@pytest.mark.parametrize(
    "path",
    [
        *("CRUCIAL_MX500", "KINGSTON_A400_240GB", "KINGSTON_A400_240", "480GB/KINGSTON_A400"),
        *("SAMSUNG_970_EVO_PLUS", "SAMSUNG_970_EVO+", "CRUCIAL_P3_PLUS", "P3", "KINGSTON_A4000"),
        *(
            "WD_BLUE_SA500",
            "SEAGATE_FIRECUDA_510",
            "SAMSUNG_A400",
            "OTHER_SSD_A400",
            "Samsung/A400",
        ),
        *("A400_SSD_vs_OTHER", "KINGSTON_A400/raid0", "KINGSTON_A400/MX500_1TB", "KINGSTON", ""),
        *("970_EVO_500GB_Plus", "Samsung/970_EVO/Plus", "Crucial_P3_SSD_test_Plus"),
        *("KINGSTON_A400_120GB_OTHER_BX500", "KINGSTON_A400/SA400S37480G"),
        *("KINGSTON_A400_SSD_480", "480_KINGSTON_A400", "KINGSTON_A400/447GiB"),
        *("RAID0/KINGSTON_A400", "KINGSTON_A400/RAID-5", "4x120GB_KINGSTON_A400", "A400/x4"),
        *("KINGSTON_A400/md0", "CRUCIAL_MX500_1TB/size_500G"),
    ],
)
def test_a_doubtful_one_is_not(path):
    match = NAMES.match_folder(path)
    assert (match.drive, bool(match.why_not), match.folder) == (None, True, path)


def test_a_person_is_shown_what_it_could_be():
    assert NAMES.match_folder("CRUCIAL_MX500").candidates == tuple(DRIVES[1:3])


@given(st.sampled_from(DRIVES), st.sampled_from("_- ."), st.sampled_from([str.upper, str.lower]))
def test_a_drives_whole_name_finds_it_however_it_is_written(drive, separator, case):
    capacity = f"{drive.capacity_bytes // 10**9}GB"
    name = f"{separator.join(f'{drive.manufacturer} {drive.model}'.split())}_{capacity}"
    assert NAMES.match_folder(case(name)).drive == drive

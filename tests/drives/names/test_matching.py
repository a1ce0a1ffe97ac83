import pytest
from hypothesis import given
from hypothesis import strategies as st

from drives.models import Drive
from drives.names.matching import DriveNames
from drives.units import GB

CATALOG = {
    "uv-120": ("Kingston", "UV500", 120, "ssd", "SUV500/120G"),
    "uv-240": ("Kingston", "UV500", 240, "ssd", "SUV500/240G"),
    "a400": ("Kingston", "A400", 480, "ssd", ""),
    "kc": ("Kingston", "KC3000", 1000, "ssd", ""),
    "bx": ("Crucial", "BX500", 2000, "ssd", "CT2000BX500SSD1"),
    "p5-500": ("Crucial", "P5", 500, "ssd", "CT500P5SSD8"),
    "980-1": ("Samsung", "980", 1000, "ssd", "MZ-V8V1T0BW"),
    "980-pro": ("Samsung", "980 PRO", 2000, "ssd", "MZ-V8P2T0BW"),
    "t7": ("Samsung", "Portable SSD T7", 1000, "ssd", ""),
    "black": ("WD", "Black", 4000, "hdd", "WD4005FZBX"),
    "sn770": ("Western Digital", "Black SN770", 1000, "ssd", "WDS100T3X0E"),
    "wolf": ("Seagate", "IronWolf", 4000, "hdd", "ST4000VN008"),
    "wolf-525": ("Seagate", "IronWolf 525", 1000, "ssd", ""),
    "sx": ("ADATA", "XPG SX8200 Pro", 256, "ssd", ""),
    "plus": ("SanDisk", "SSD Plus", 240, "ssd", ""),
    "a55": ("Silicon Power", "Ace A55", 512, "ssd", ""),
}
DRIVES = [
    Drive(pk, maker, model, part, slug, gb * GB, kind)
    for pk, (slug, (maker, model, gb, kind, part)) in enumerate(CATALOG.items(), start=1)
]
NAMES = DriveNames(DRIVES)
NAMED = {
    "KINGSTON SUV500240G": "uv-240",
    "/dev/disk/by-id/ata-KINGSTON_SUV500120G_50026B7782000000-part1": "uv-120",
    "KINGSTON SA400S37480G": "a400",
    "KINGSTON SKC3000S1024G": "kc",
    "Kingston UV500 223.6G": "uv-240",
    "Kingston UV500 111,79 GB": "uv-120",
    "Kingston UV500 240.0 GB": "uv-240",
    'Kingston 480GB A400 SATA 3 2.5" Internal SSD SA400S37/480G - HDD Replacement': "a400",
    "SSD interne Kingston A400 480 Go": "a400",
    "Crucial BX500 1.8T": "bx",
    "Crucial® BX500 2,000 GB 3D NAND SATA 2.5-Inch Internal SSD, up to 540MB/s": "bx",
    "CT2000BX500SSD1Z": "bx",
    "Crucial P5 500GB PCIe 3.0 x4 NVMe M.2 2280, 3400/3000 MB/s - CT500P5SSD8": "p5-500",
    "Samsung SSD 980 1TB": "980-1",
    "nvme-Samsung_SSD_980_PRO_2TB_S69ENF0R000000A_1": "980-pro",
    "Samsung_SSD_980_PRO_2TB_S69ENF0R000000A": "980-pro",
    "Samsung SSD 980 PRO with Heatsink 2TB": "980-pro",
    "SAMSUNG 980 PRO SSD 2TB PCIe NVMe Gen 4 Gaming M.2 Internal Solid State Hard Drive, "
    "Maximum Speed, Thermal Control, MZ-V8P2T0B/AM": "980-pro",
    "MZ-V8V1T0B": "980-1",
    "Samsung T7 Portable SSD 1TB": "t7",
    "WDC WD4005FZBX-00K5WB0": "black",
    "ata-WDC_WD4005FZBX-00K5WB0_WD-WCC000000000": "black",
    "Western Digital 4TB WD Black Performance Internal Hard Drive - 7200 RPM - WD4005FZBX": "black",
    "WD_BLACK 1TB SN770 NVMe Internal Gaming SSD - Gen4 PCIe, M.2 2280, 5,150 MB/s": "sn770",
    "WD SN770": "sn770",
    "ST4000VN008-2DR1": "wolf",
    "Seagate IronWolf 4TB NAS Internal Hard Drive CMR 3.5 Inch SATA 6Gb/s 64MB Cache": "wolf",
    "Seagate IronWolf 525 SSD 1TB ZP1000NM3A002": "wolf-525",
    "ADATA SX8200 Pro 238.5G": "sx",
    "XPG SX8200 Pro": "sx",
    "SanDisk SSD PLUS 240GB": "plus",
    "SPCC A55 512GB": "a55",
}
UNNAMED = [
    *("Kingston UV500", "Kingston UV500 480GB", "Kingston UV500 238.5G", "Kingston UV500 119.2G"),
    *("Kingston A400 476.9G", "KINGSTON SA400S37240G", "KINGSTON SA400S37", "Kingston A4000"),
    *("Kingston UV500 120GB SUV500/240G", "Kingston UV500 120GB/240GB", "2x Kingston A400"),
    *("Crucial P5 Plus 500GB", "Crucial P5+ 500GB", "CT500P5PSSD8", "Crucial P5 512GB", "P5"),
    *("Crucial P5 500GB SSD CT500P5PSSD8", "Crucial MX500 2TB", "Crucial BX500 2TB hard drive"),
    *("Samsung 980 PRO 1TB", "Samsung 980 1TB SSD PRO", "Samsung 980 2TB", "980", "MZ-V8P1T0BW"),
    *("Samsung T7 Shield 1TB", "Samsung T7 1TB Nano", "Heatsink for Samsung 980 PRO 2TB"),
    *("WD Black SSD 4TB", "WD Black 4TB NVMe", "WD Black 4TB SN850X", "WD Black 4TB HDD P10"),
    *("WD Black 4TB HDD WD4003FZEX", "WD Black SN770M 1TB", "WD Blue SN770 1TB", "WDS100T3X0C"),
    *("WD Black 4TB external hard drive", "WD Red WD4005FZBX", "WD Black 1TB"),
    *("Seagate FireCuda 525 1TB", "Seagate 525 1TB", "Seagate IronWolf Pro 4TB", "ST4000VN006"),
    *("Seagate IronWolf 125 4TB", "Seagate IronWolf 4TB HDD ST4000VN006", "ADATA SX8200 256GB"),
    *("Lexar A400 480GB", "Nobody A400 480GB", "Kingston A400 vs Crucial BX500", "SSD Plus", ""),
    *("Kingston A400 SSD, WD Black", "Samsung 980 or 990"),
]


def test_names_as_shops_and_systems_spell_them():
    assert {text: getattr(NAMES.match(text).drive, "slug", None) for text in NAMED} == NAMED


def test_a_name_that_could_be_another_drive_matches_none():
    assert [text for text in UNNAMED if NAMES.match(text).drive] == []
    assert all(NAMES.match(text).why_not for text in UNNAMED)


def test_the_drives_own_size_settles_which_capacity():
    assert NAMES.match("Kingston UV500", 240_057_409_536).drive.slug == "uv-240"
    assert not NAMES.match("Kingston UV500", 256 * GB).drive
    assert not NAMES.match("Kingston UV500 120GB", 240 * GB).drive


def test_what_the_catalog_knows_of_a_drive_can_rule_it_out():
    known = {"kind": "ssd", "interface": "sata", "form_factor": '2.5"', "capacity_bytes": 500 * GB}
    names = DriveNames([Drive(manufacturer="Samsung", model="860 EVO", **known)])
    assert names.match("Samsung 860 EVO 2.5 inch SATA III").drive
    assert not names.match("Samsung SSD 860 EVO M.2 500GB").drive
    assert not names.match("Samsung 860 EVO NVMe").drive


@pytest.mark.parametrize(
    ("text", "kind", "part_number", "matches"),
    [
        ('Acme Blue 1TB 2.5"', "hdd", "", False),
        ('Acme Blue 1TB 2.5"', "hdd", "WD10EZEX", False),
        ('Acme Blue 1TB 2.5"', "hdd", "WD10SPZX", True),
        ('Acme Blue 1TB 3.5"', "hdd", "WD10SPZX", False),
        ('Acme Blue 1TB 3.5"', "hdd", "", True),
        ('Acme Blue 1TB 2.5"', "ssd", "", True),
        ("Acme Blue 1TB M.2", "ssd", "", False),
        ("Acme Blue 1TB 2280", "ssd", "", False),
        ("Acme Blue 1TB laptop hard drive", "hdd", "", False),
        ("Acme Blue 1TB mSATA", "ssd", "", False),
        ("Acme Blue 1TB M.2 NVMe", "ssd", "", True),
        ("Acme Blue 1TB M.2 AB123456X", "ssd", "AB123456X", True),
        ("Acme Blue 1TB M.2 NVMe", "ssd", "SA400S37/960G", False),
        ("Acme Blue 1TB M.2", "ssd", "CT1000P3SSD8", True),
        ('Acme Blue 1TB 2.5"', "ssd", "CT1000MX500SSD4", False),
    ],
)
def test_a_form_factor_that_the_catalog_lacks(text, kind, part_number, matches):
    drive = Drive(1, "Acme", "Blue", part_number, "blue", 1000 * GB, kind)
    assert bool(DriveNames([drive]).match(text).drive) == matches


def test_every_drive_matches_its_own_name_and_slug():
    for drive in DRIVES:
        assert NAMES.match(drive.name).drive == NAMES.match(drive.slug).drive == drive


@given(st.lists(st.sampled_from(" ".join([*NAMED, *UNNAMED]).split()) | st.text(), max_size=6))
def test_any_text_gets_a_drive_or_a_reason(words):
    for match in (NAMES.match(" ".join(words)), NAMES.match_folder("/".join(words))):
        assert bool(match.drive) != bool(match.why_not)


@pytest.mark.django_db
def test_the_api_gives_the_one_drive_or_none(client):
    for drive in DRIVES[:2]:
        Drive.objects.create(
            manufacturer="Kingston", model="UV500", kind="ssd", capacity_bytes=drive.capacity_bytes
        )

    def slugs(**query):
        return [row["slug"] for row in client.get("/api/v1/drives/", query).json()["results"]]

    title = "Kingston UV500 SSD 240GB, a reliable upgrade"
    assert slugs(match=title) == slugs(search=title) == ["kingston-uv500-240gb"]
    assert slugs(match="Kingston UV500") == slugs(match="UV500", max_capacity_gb=200) == []
    assert slugs(match="") == slugs(match=" ") == []
    assert len(slugs(search="Kingston UV500")) == 2

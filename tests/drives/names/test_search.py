import pytest

from drives.models import Drive
from drives.search import nearest, search

pytestmark = pytest.mark.django_db
GB = 10**9
CATALOG = {
    "pro-1": ("Samsung", "860 PRO", 1024, "MZ-76P1T0", ""),
    "pro-half": ("Samsung", "860 PRO", 512, "", ""),
    "evo": ("Samsung", "860 EVO", 1000, "", ""),
    "a400": ("Kingston", "A400", 120, "SA400S37/120G", ""),
    "red": ("WD", "Red", 4000, "WD40EFRX", "Red Plus"),
    "black": ("Western Digital", "Black SN770", 1920, "", ""),
    "cuda": ("Seagate", "ST8000DM004", 8000, "", ""),
    "accented": ("Élan", "Молния", 2500, "", ""),
}


@pytest.fixture(autouse=True)
def _catalog():
    for slug, (maker, model, size_gb, part_number, other_names) in CATALOG.items():
        named = {"manufacturer": maker, "model": model, "part_number": part_number}
        Drive.objects.create(
            slug=slug, kind="ssd", capacity_bytes=size_gb * GB, other_names=other_names, **named
        )


def test_a_drive_is_found_as_people_and_linux_name_it():
    expected = {
        "Samsung SSD 860 PRO 1TB": {"pro-1"},
        "Samsung_SSD_860_PRO_512GB": {"pro-half"},
        "860pro": {"pro-1", "pro-half"},
        "mz76p1t0": {"pro-1"},
        "KINGSTON SA400S37120G": {"a400"},
        "sa400s37/120g": {"a400"},
        "Western Digital": {"red", "black"},
        "WDC WD40EFRX-68N32N0": {"red"},
        "WD_BLACK SN770 1,92 TB": {"black"},
        "red plus": {"red"},
        "1 tb": {"pro-1", "evo"},
        "pro-half": {"pro-half"},
        "860 pro 500gb": {"pro-half"},
        "860 pro 480gb": set(),
        "%": set(),
        "Samsung SSD 860 EVO M.2 1TB": {"evo"},
        "860 evo 2.5 1000GB": {"evo"},
        "860 evo 1,000 GB": {"evo"},
        'Kingston A400 2.5" SATA III 6Gb/s 120GB': {"a400"},
        "WD Black SN770 M.2 2280 PCIe 4.0": {"black"},
        "WD Red SATA 4 TB": {"red"},
        "2.5 TB": {"accented"},
        "ST8000DM004-2CX188": {"cuda"},
        "Élan Молния": {"accented"},
        "m.2": set(),
    }
    drives = Drive.objects.all()
    assert {text: {each.slug for each in search(drives, text)} for text in expected} == expected


def test_with_no_match_the_nearest_are_offered(client):
    drives = Drive.objects.all()
    assert [each.slug for each in nearest(drives, "Samsung 860 PRO 4TB")] == ["pro-half", "pro-1"]
    assert [each.slug for each in nearest(drives, "kingstone a400")] == ["a400"]
    assert nearest(drives, "zzzz") == nearest(drives, "9 tb") == nearest(drives, ".") == []
    assert "/drives/pro-half/" in client.get("/drives/?search=860+pro+2tb").text
    assert "/drives/pro-half/" in client.get("/drives/pro-1/").text

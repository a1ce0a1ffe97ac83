import pytest

from drives.units import format_bytes, format_seconds, format_speed, parse_bytes


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (format_bytes(240_057_409_536), "240 GB"),
        (format_bytes(999_900_000_000), "1 TB"),
        (format_speed(500 * 2**20), "524 MB/s"),
        (format_speed(5_325_400_000), "5,325 MB/s"),
        (format_speed(None), "–"),
        (format_seconds(0.000106), "106 µs"),
        (format_seconds(0.9999), "1 s"),
        (format_seconds(131), "2 min 11 s"),
        (format_seconds(635), "10 min 35 s"),
        (format_seconds(3599.6), "1 h"),
        (format_seconds(36_600), "10 h 10 min"),
    ],
)
def test_figures_are_decimal_and_short(shown, expected):
    assert shown == expected


def test_a_size_needs_its_unit():
    assert (parse_bytes("8 GB"), parse_bytes("1.5kiB")) == (8 * 10**9, 1536)
    with pytest.raises(ValueError, match="with a unit"):
        parse_bytes("8")

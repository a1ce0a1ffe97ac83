import pytest

from drives.offers import shop_link


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ("Shop (https://shop.example)", "https://shop.example"),
        ("Shop <https://shop.example/a?b=1>", "https://shop.example/a?b=1"),
        ("https://shop.example/a, Shop", "https://shop.example/a"),
        ("Shop: https://shop.example/a.html.", "https://shop.example/a.html"),
        ("Shop https://shop.example/a_(b)", "https://shop.example/a_(b)"),
    ],
)
def test_the_punctuation_around_an_address_stays_out_of_the_link(source, address):
    assert shop_link(source) == (address, "Shop (shop.example)")

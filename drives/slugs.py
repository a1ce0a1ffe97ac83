"""A drive's address, made from its name."""

from collections.abc import Iterator
from itertools import count

from anyascii import anyascii
from django.utils.text import slugify

from drives.units import format_bytes

MAX_NAME_CHARACTERS = 165


def slugs_for(name: str, capacity_bytes: int) -> Iterator[str]:
    """The plainest first, and then numbered ones."""
    if not name.isascii():
        # slugify() drops the letters of other scripts. Signs such as ® are better dropped.
        name = "".join(anyascii(each) if each.isalpha() else each for each in name)
    capacity = slugify(format_bytes(capacity_bytes).replace(" ", "").replace(".", "-"))
    base = f"{slugify(name)[:MAX_NAME_CHARACTERS] or 'drive'}-{capacity}"
    return (base if number == 1 else f"{base}-{number}" for number in count(1))

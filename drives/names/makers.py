"""Drives' makers, and the several ways to write one."""

import re

# The names of one maker share a line. Linux reports the short ones.
SPELLINGS = (
    ("Western Digital", "WD", "WDC", "WesternDigital"),
    ("HGST", "Hitachi"),
    ("Silicon Power", "SPCC", "SiliconPower", "Silicon-Power"),
    ("Team Group", "TeamGroup", "Team", "T-Force"),
    ("SK hynix", "Hynix", "SKhynix"),
    ("ADATA", "A-DATA", "XPG"),
    ("Lite-On", "LiteOn"),
)
OTHERS = (
    "Acer, Addlink, Apacer, Apple, Biwin, Corsair, Crucial, Dell, Emtec, Fanxiang, Fujitsu, "
    "Gigabyte, Goodram, Hikvision, HP, HPE, Inland, Integral, Intel, Intenso, KingSpec, Kingston, "
    "Kioxia, Klevv, LaCie, Lenovo, Lexar, Maxtor, Micron, MSI, Mushkin, Netac, OCZ, Orico, OWC, "
    "Patriot, Philips, Plextor, PNY, Sabrent, Samsung, SanDisk, Seagate, Solidigm, Sony, Synology, "
    "Toshiba, Transcend, Verbatim"
)


def compact(text: str) -> str:
    """Only its letters and digits: makers, shops and catalogs disagree on all the rest."""
    return re.sub(r"[\W_]", "", text.lower())


_SPELLINGS_OF = {compact(name): names for names in SPELLINGS for name in names}
KNOWN = frozenset([*_SPELLINGS_OF, *map(compact, OTHERS.split(","))])


def spellings(maker: str) -> tuple[str, ...]:
    """Every way to write this maker."""
    return tuple(dict.fromkeys([*_SPELLINGS_OF.get(compact(maker), ()), maker]))


def maker_key(maker: str) -> str:
    """The same for all spellings of one maker."""
    return spellings(maker)[0].casefold()

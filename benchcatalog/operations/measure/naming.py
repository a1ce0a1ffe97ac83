"""Which drive of the catalog a disk is. Where that is in doubt, its owner has to say."""

import re

from django.core.exceptions import ValidationError

from drives.models import Drive
from drives.names.makers import KNOWN, compact, spellings
from drives.names.matching import AMBIGUOUS, DriveNames
from drives.names.words import CAPACITY, capacity_of, words_of
from drives.units import format_bytes
from runs.rankings.filing import is_other_size
from runs.worker.errors import Refusal
from runs.worker.measure.candidates import Candidate

ASK = 'Add --drive with its slug, or its maker and model, as in --drive "Maker Model 100".'
# These makers' drives report a part number and nothing else.
MAKER_BY_PART_NUMBER = {
    r"CT\d{3,4}[A-Z]": "Crucial",
    r"ST\d{3,5}[A-Z]{2}": "Seagate",
    r"WDS?\d{2,4}[A-Z]": "Western Digital",
    r"TS\d{1,3}[GT][A-Z]{3}": "Transcend",
}
SAYS_NOTHING = re.compile(r"(?i)generic|unknown|no ?name|oem|china")


def drive_for(candidate: Candidate, given: str | None) -> Drive:
    """A drive of the catalog, or a new one that is valid and not yet saved."""
    if not (given or candidate.names_itself):
        said = f"“{candidate.model}” may not be the drive's own name" if candidate.model else ""
        raise Refusal(f"{said or 'The disk does not say which drive it is'}. {ASK}")
    text, size_bytes = (given or candidate.model).strip(), candidate.disk.size_bytes
    drive = Drive.objects.by_slugs([text.lower()]).get(text.lower()) if given else None
    drive = drive or _matched(text, size_bytes) or _new(text, candidate, is_given=bool(given))
    if drive.simulated:
        raise Refusal(f"{drive} is one of the demo's drives, and takes no real run.")
    if is_other_size(size_bytes, drive):
        held = format_bytes(drive.capacity_bytes)
        raise Refusal(f"The disk holds {format_bytes(size_bytes)}, but {drive} holds {held}.")
    return drive


def in_words(drive: Drive) -> str:
    if drive.pk:
        return f"{drive}, which is in the catalog as {drive.slug}"
    facts = [
        f"kind {drive.get_kind_display()}",
        f"interface {drive.get_interface_display()}",
        *([f"{drive.rpm} RPM"] if drive.rpm else []),
    ]
    return f"{drive}, new to the catalog ({', '.join(facts)})"


def stored_as(drive: Drive) -> Drive | None:
    return Drive.objects.filter(
        manufacturer__iexact=drive.manufacturer,
        model__iexact=drive.model,
        capacity_bytes=drive.capacity_bytes,
        simulated=False,
    ).first()


def _matched(text: str, size_bytes: int) -> Drive | None:
    match = DriveNames(Drive.objects.filter(simulated=False)).match(text, size_bytes)
    if match.why_not == AMBIGUOUS:
        slugs = " or ".join(each.slug for each in match.candidates)
        raise Refusal(f"“{text}” could be {slugs}. Add --drive with the right one.")
    return match.drive


def _new(text: str, candidate: Candidate, *, is_given: bool) -> Drive:
    manufacturer, model = split_name(text)
    if not (manufacturer and model):
        problem = "is no drive's slug, and " if is_given else ""
        raise Refusal(f"“{text}” {problem}does not give both a maker and a model. {ASK}")
    # The size on the box, if its owner gives that. A model's own name can be wrong about it.
    stated = CAPACITY.search(text) if is_given else None
    drive = Drive(
        manufacturer=manufacturer,
        model=model,
        capacity_bytes=capacity_of(stated) if stated else candidate.disk.size_bytes,
        kind=candidate.kind,
        interface=candidate.interface,
        rpm=candidate.disk.rpm,
    )
    try:
        drive.clean_fields()
    except ValidationError as error:
        raise Refusal(f"“{text}” cannot name a drive: {' '.join(error.messages)}") from error
    return stored_as(drive) or drive


def split_name(text: str) -> tuple[str, str]:
    """The maker and the model, without the capacity. Either is empty if the text lacks it."""
    words = CAPACITY.sub(" ", text).split()
    for count in (2, 1):
        for start in range(len(words) - count + 1):
            if compact(maker := " ".join(words[start : start + count])) in KNOWN:
                is_shouted = maker.isupper() and len(maker) > len("PNY")
                name = spellings(maker.title() if is_shouted else maker)[0]
                return name, _model([*words[:start], *words[start + count :]])
    if not words:
        return "", ""
    for pattern, maker in MAKER_BY_PART_NUMBER.items():
        if re.match(pattern, words[0]):
            return maker, _model(words)
    # Unbranded drives call themselves "SATA SSD", and are not all one product.
    if all(word.describes for word in words_of(words[0])) or SAYS_NOTHING.fullmatch(words[0]):
        return "", _model(words)
    return words[0], _model(words[1:])


def _model(words: list[str]) -> str:
    """The "SSD 870 EVO" is the 870 EVO."""
    return " ".join(words[1:] if len(words) > 1 and words[0].upper() == "SSD" else words)

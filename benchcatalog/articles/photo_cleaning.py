"""An uploaded photo made fit to publish: upright, of a page's size, and nothing but its pixels."""

import io
import struct
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

MAX_MEGAPIXELS = 65
LONGEST_SIDE_PIXELS = 2000
JPEG_QUALITY = 88
TOO_MANY_PIXELS = f"has more than {MAX_MEGAPIXELS} megapixels"


class PhotoError(Exception):
    """Its message follows the file's name."""


@dataclass(frozen=True)
class CleanPhoto:
    content: bytes
    ending: str
    width_pixels: int
    height_pixels: int


def clean_photo(stream: IO[bytes]) -> CleanPhoto:
    try:
        with Image.open(stream, formats=["JPEG", "PNG", "WEBP"]) as image:
            # Only the header has been read so far.
            if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                raise PhotoError(TOO_MANY_PIXELS)
            # JPEG would smear a screenshot's text, and has no transparency.
            lossless = image.format == "PNG" or image.has_transparency_data
            pixels = _pixels_of(image)
    except Image.DecompressionBombError as error:
        raise PhotoError(TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise PhotoError("is not a JPEG, PNG or WebP picture") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise PhotoError("is damaged or cut short") from error
    content = io.BytesIO()
    if lossless:
        pixels.save(content, "PNG")
    else:
        pixels.save(content, "JPEG", quality=JPEG_QUALITY, progressive=True)
    return CleanPhoto(content.getvalue(), "png" if lossless else "jpg", *pixels.size)


def _pixels_of(image: Image.Image) -> Image.Image:
    largest = (LONGEST_SIDE_PIXELS, LONGEST_SIDE_PIXELS)
    profile = image.info.get("icc_profile")
    # A large JPEG is then decoded at a fraction of its size.
    image.draft(None, largest)
    if image.mode == "I;16":
        # Converting alone would turn all but the darkest greys white.
        image = image.point(lambda value: value / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image.convert(mode)
    image.thumbnail(largest)
    if profile:
        # The profile is dropped too, and browsers take a picture without one for sRGB.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, inPlace=True)
    # A new image has nothing that a writer could pass on, such as a comment.
    bare = Image.frombytes(mode, image.size, image.tobytes())
    # It is told only which way is up, as Pillow fails on some cameras' other tags.
    with suppress(KeyError, SyntaxError, struct.error):
        bare.getexif()[ExifTags.Base.Orientation] = image.getexif()[ExifTags.Base.Orientation]
    return ImageOps.exif_transpose(bare)

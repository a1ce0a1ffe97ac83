"""Small pictures, as cameras and other programs write them."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import ExifTags, Image

SECRET = "Secret Street 1"


def encoded(image, kind="JPEG", **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def camera_photo(kind="JPEG", **options):
    """Stored on its side, with a location. Upright it is 20 × 40, and red at the top."""
    image = Image.new("RGB", (40, 20), "blue")
    image.paste("red", (0, 0, 20, 20))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = SECRET
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSAreaInformation] = SECRET
    return encoded(image, kind, exif=exif, **options)


def upload(content, name="IMG_1.jpg"):
    return SimpleUploadedFile(name, content)

import io
import random
import struct
import zlib
from contextlib import suppress

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db.models import F
from PIL import Image, ImageCms, PngImagePlugin

from benchcatalog.articles import forms
from benchcatalog.articles.models import Article, Photo
from benchcatalog.articles.photo_cleaning import PhotoError, clean_photo
from benchcatalog.articles.photos import UNUSED_KEPT_FOR
from tests.photos import SECRET, camera_photo, encoded, upload


def cleaned(content):
    return Image.open(io.BytesIO(clean_photo(io.BytesIO(content)).content))


def send(admin_client, action, article=None, **fields):
    path = f"/manage/articles/{article.pk if article else 'new'}/"
    return admin_client.post(path, {"headline": "A", "text": "Words.", "action": action} | fields)


def png_that_claims(width, height):
    content = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_is_turned_upright_and_keeps_only_its_pixels(kind):
    words = PngImagePlugin.PngInfo()
    words.add_text("Comment", SECRET)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extras = {"comment": SECRET, "xmp": SECRET.encode(), "pnginfo": words, "icc_profile": profile}
    original = camera_photo(kind, **extras) + SECRET.encode()
    assert SECRET.encode() not in clean_photo(io.BytesIO(original)).content
    image = cleaned(original)
    assert not image.getexif() and "icc_profile" not in image.info
    assert image.size == (20, 40)
    assert image.getpixel((10, 5)) == pytest.approx((255, 0, 0), abs=20)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tag_of_the_wrong_type_does_not_stop_a_photo():
    artist_as_text, width_as_text = b"\x01\x3b\x00\x02", b"\x01\x00\x00\x02"
    assert artist_as_text in camera_photo()
    assert cleaned(camera_photo().replace(artist_as_text, width_as_text)).size == (20, 40)


def test_a_large_photo_shrinks_and_odd_pixels_keep_their_look():
    assert cleaned(encoded(Image.new("RGB", (6000, 30)))).size == (2000, 10)
    grey = cleaned(encoded(Image.new("I;16", (2, 2), 0x8000), "PNG"))
    assert grey.getpixel((0, 0)) == (128, 128, 128)
    clear = cleaned(encoded(Image.new("P", (2, 2)), "PNG", transparency=0))
    assert clear.getpixel((0, 0))[3] == 0


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_damaged_file_is_either_refused_or_cleaned(kind):
    chance, whole, results = random.Random(1), camera_photo(kind), []
    for _ in range(60):
        content = bytearray(whole)
        content[chance.randrange(len(content))] = chance.randrange(256)
        with suppress(PhotoError):
            results.append(clean_photo(io.BytesIO(content)).content)
    assert len(results) < 60
    assert not [each for each in results if SECRET.encode() in each]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "is not a JPEG, PNG or WebP"),
        (camera_photo()[:-30], "is damaged or cut short"),
        (png_that_claims(9000, 9000), "has more than 65 megapixels"),
        (png_that_claims(90_000, 90_000), "has more than 65 megapixels"),
        (camera_photo() + bytes(5000), "is larger than 5"),
    ],
    ids=range(5),
)
def test_a_bad_photo_is_named_and_nothing_is_stored(
    admin_client, stored_files, monkeypatch, content, cause
):
    monkeypatch.setattr(forms, "MAX_PHOTO_BYTES", 5000)
    photos = [upload(camera_photo()), upload(content, "bad.jpg")]
    page = send(admin_client, "publish", photos=photos).text
    assert f"bad.jpg {cause}" in page and "Words." in page
    assert (Article.objects.count(), Photo.objects.count(), stored_files()) == (0, 0, [])


def test_a_storage_that_fails_does_not_cost_the_text(admin_client, settings):
    settings.STORAGES["default"]["OPTIONS"]["location"].mkdir(exist_ok=True)
    (settings.STORAGES["default"]["OPTIONS"]["location"] / "photos").write_text("Not a folder")
    page = send(admin_client, "publish", photos=[upload(camera_photo())]).text
    assert "The storage failed" in page and "Words." in page
    assert not Article.objects.exists()


def test_a_photo_is_public_only_while_a_published_article_shows_it(
    client, admin_client, stored_files
):
    for _ in range(2):
        page = send(admin_client, "preview", photos=[upload(camera_photo())])
    address = Photo.objects.get().get_absolute_url()
    assert page.context["form"]["text"].value() == f"Words.\n\n![]({address})"
    assert len(stored_files()) == 1

    def is_public():
        return {200: True, 404: False}[client.get(address).status_code]

    text = f'![The *"bench"*]({address})\n\nWords.'
    send(admin_client, "save", text=text)
    article = Article.objects.get()
    assert not is_public() and "private" in admin_client.get(address)["Cache-Control"]
    send(admin_client, "publish", article, text=text)
    reply = client.get(address)
    assert (reply["Content-Type"], reply.getvalue()) == (
        "image/jpeg",
        stored_files()[0].read_bytes(),
    )
    page = client.get("/articles/a/").text
    assert (
        f'<figure><img src="{address}" alt="The &quot;bench&quot;" width="20" height="40"' in page
    )
    assert "<figcaption>The <em>" in page and 'name="description" content="Words."' in page
    send(admin_client, "unpublish", article, text=text)
    assert not is_public()
    send(admin_client, "publish", article, text=f"`{text}`".replace("\n", " "))
    assert not is_public()


def test_a_photo_that_no_article_shows_is_deleted_after_a_week(
    admin_client, stored_files, django_capture_on_commit_callbacks
):
    def a_week_passes():
        Photo.objects.update(used_at=F("used_at") - UNUSED_KEPT_FOR)

    send(admin_client, "save", photos=[upload(camera_photo())])
    draft = Article.objects.get()
    a_week_passes()
    send(admin_client, "save", text="Another")
    send(admin_client, "delete", draft, sure="on")
    assert Photo.objects.exists()
    a_week_passes()
    with django_capture_on_commit_callbacks(execute=True):
        send(admin_client, "save", text="A third")
    assert (Photo.objects.count(), stored_files()) == (0, [])
    assert "Line 3: there is no photo /photos/" in send(admin_client, "save", text=draft.text).text


def test_verify_knows_photos_and_a_new_upload_mends_one(client, admin_client):
    def verify():
        call_command("verify", stdout=(output := io.StringIO()))
        return output.getvalue()

    send(admin_client, "publish", photos=[upload(camera_photo())])
    assert verify() == "All 0 raw file(s) and 1 photo(s) match their checksums.\n"
    default_storage.delete((photo := Photo.objects.get()).file)
    assert client.get(photo.get_absolute_url()).status_code == 404
    with pytest.raises(CommandError, match=r"1 of 0 raw file\(s\) and 1 photo"):
        verify()
    send(admin_client, "preview", photos=[upload(camera_photo())])
    assert verify().startswith("All")

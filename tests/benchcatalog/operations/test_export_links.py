import pytest

from benchcatalog.operations.export.addresses import ORIGIN, Address, ExportError, checked_base_url
from benchcatalog.operations.export.links import File, Rewriter

BASE = "https://example.org/ssd/"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("/", "index.html"),
        ("/runs/?page=1&span=whole", "runs/index.html"),
        ("/compare/?span=opening&run=2&run=1", "compare/run.2,run.1,span.opening/index.html"),
        ("/sitemap-drives.xml?p=2", "sitemap-drives.p.2.xml"),
        ("/static/site.css?v=1f", "static/site.css"),
        ("/api/v1/catalog.zip", "catalog.zip"),
    ],
)
def test_an_address_has_a_readable_file(url, name):
    assert Address.of(url).file_name() == name


def test_an_odd_query_gets_a_short_name_of_its_own():
    queries = ["a=../..", "a=B", "a=b", "a=b,c.d", "a=b&c=d", "a=" + "b" * 300, "a=" + "b" * 301]
    names = {Address.of(f"/?{query}").file_name().lower() for query in queries}
    assert len(names) == len(queries)
    assert all(name.count("/") == 1 and len(name) < 40 for name in names)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("write_bw.1.log", "write_bw.1.log"),
        ("index.html", "index_html.txt"),
        ("a.php.log", "a_php.log"),
        (".htaccess", "htaccess.txt"),
        ("../é?.json", "json.txt"),
    ],
)
def test_a_raw_file_cannot_become_a_page_or_a_program(given, written):
    assert Address("/api/v1/files/1/").file_name("", given) == f"files/1/{written}"


@pytest.mark.parametrize("url", ["example.org", "/ssd", "ftp://a/", "https://a/?b", 'https://a/"'])
def test_a_base_url_must_be_a_folders_address(url):
    with pytest.raises(ExportError, match="--base-url"):
        checked_base_url(url)


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ('<a href="/">a</a>', '<a href="../../">a</a>'),
        ('<a href="?page=1#b">a</a>', '<a href="./#b">a</a>'),
        ('<a href="http://localhost:8000/runs/?page=2">a</a>', '<a href="../page.2/">a</a>'),
        ('<a href="/runs/2/"><b>a</b></a>', "<b>a</b>"),
        ('<img alt="" src="/gone.png">', ""),
        ('<img srcset="/a.png 1x, /a.png 2x">', '<img srcset="../../a.png 1x, ../../a.png 2x">'),
        (f"[img]{ORIGIN}/a.png[/img]", f"[img]{BASE}a.png[/img]"),
        (
            f"&quot;{ORIGIN}/runs/?page=2&amp;amp;span=whole&quot;",
            f"&quot;{BASE}runs/page.2/&quot;",
        ),
        ('<a href="https://shop.example/runs/">a</a>', None),
        ('<a href="#fn1">a</a> <a href="mailto:a@example.org">b</a>', None),
    ],
)
def test_links_lead_to_files_or_become_text(given, written):
    addresses = map(Address.of, ["/", "/runs/1/", "/runs/?page=2", "/a.png"])
    rewriter = Rewriter({each: File(each.file_name()) for each in addresses}, BASE)
    assert rewriter.rewrite(given, Address("/runs/1/")) == (given if written is None else written)

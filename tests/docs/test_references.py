"""Whatever the manual names exists: pages, headings, pictures, files, commands and flags."""

import re
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module
from io import StringIO
from urllib.parse import unquote, urlsplit

import pytest
from django.core.management import get_commands, load_command_class

from benchcatalog.cli import DJANGO_CHECK_FLAGS, STANDALONE_COMMANDS
from tests.docs.manual import GUIDES, PAGES, REPOSITORY, anchors, code_spans, examples, links

SOURCE_FOLDERS = ("benchcatalog", "benchmarks", "drives", "examples", "runs", "templates", "tests")
SOURCE_ENDINGS = ("", ".env", ".html", ".py", ".service", ".toml", ".yml")


def resolves(link, folder):
    address = urlsplit(link)
    target = folder / unquote(address.path)
    if not target.exists():
        return False
    return not address.fragment or address.fragment in anchors(target)


def shell_commands(page):
    return [code for language, code in examples(page) if language == "sh"] + code_spans(page)


@cache
def help_of(command):
    if command not in STANDALONE_COMMANDS:
        assert command in get_commands(), f"there is no command {command}"
        found = load_command_class(get_commands()[command], command)
        return found.create_parser("benchcatalog", command).format_help()
    with redirect_stdout(StringIO()) as printed, pytest.raises(SystemExit):
        import_module(STANDALONE_COMMANDS[command]).main(["--help"])
    return printed.getvalue()


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


def test_every_link_picture_and_anchor_resolves():
    found = [(page, link) for page in PAGES for link in links(page) if not urlsplit(link).scheme]
    assert any(link.endswith(".png") for _, link in found)
    assert any("#" in link for _, link in found)
    broken = []
    for page, link in found:
        path = REPOSITORY / page
        if not resolves(path.name + link if link.startswith("#") else link, path.parent):
            broken.append(f"{page}: {link}")
    assert broken == []


def test_every_page_that_the_source_names_exists():
    below = (path for folder in SOURCE_FOLDERS for path in (REPOSITORY / folder).rglob("*"))
    named = {
        (str(path.relative_to(REPOSITORY)), link.decode())
        for path in (*REPOSITORY.iterdir(), *below)
        if path.suffix in SOURCE_ENDINGS and path.is_file()
        for link in re.findall(rb"docs/[\w-]+\.md(?:#[\w-]+)?", path.read_bytes())
    }
    assert named
    assert {(path, link) for path, link in named if not resolves(link, REPOSITORY)} == set()


def test_every_source_file_that_the_architecture_names_exists():
    folders = tuple(f"{folder}/" for folder in SOURCE_FOLDERS)
    paths = [span for span in code_spans("docs/architecture.md") if span.startswith(folders)]
    assert paths
    assert [path for path in paths if not (REPOSITORY / path).exists()] == []


def test_every_command_and_flag_is_in_the_help():
    """This covers the commands that test_commands.py cannot run, and those inside sentences."""
    found = [
        (page, command, flags_in(rest))
        for page in GUIDES
        for code in shell_commands(page)
        for command, rest in re.findall(r"benchcatalog(?:\.exe)? ([a-z_]+)\b([^;|&'\n]*)", code)
        if command != "help"
    ]
    assert any(flags for _, _, flags in found)
    unknown = [
        f"{page}: {command} {flag}"
        for page, command, flags in found
        for flag in flags - flags_in(help_of(command))
        if not (command == "check" and flag in DJANGO_CHECK_FLAGS)
    ]
    assert unknown == []


def test_every_make_target_exists():
    targets = set(re.findall(r"^([\w-]+):", (REPOSITORY / "Makefile").read_text(), re.M))
    commands = "\n".join(code for page in GUIDES for code in shell_commands(page))
    named = set(re.findall(r"^make ([\w-]+)", commands, re.M))
    assert named
    assert named - targets == set()

"""A browser for any test module that has a `site` fixture."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import require, wait_for

PASSWORD = "a long enough phrase"


@pytest.fixture(scope="module")
def chromium():
    path = require("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def login(site, chromium):
    """The cookies of the first maintainer, made through the link that `serve` printed."""
    page = chromium.new_page()
    page.goto(wait_for(lambda: re.search(r"first maintainer at (\S+)", site.log), "the link")[1])
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    page.get_by_role("button", name="Make maintainer").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    return page.context.storage_state()


@pytest.fixture
def open_page(site, chromium):
    """Fails the test on any console error, policy violation or request to another host."""
    contexts, faults = [], []

    def note_console(message):
        if message.type == "error" and "/missing/" not in message.location["url"]:
            faults.append(f"{message.text} at {message.location['url']}")

    def new(width=360, **options):
        viewport = {"width": width, "height": 800}
        contexts.append(chromium.new_context(base_url=site.url, viewport=viewport, **options))
        page = contexts[-1].new_page()
        page.on("console", note_console)
        page.on("pageerror", faults.append)
        page.on("request", lambda r: site.address in r.url or faults.append(r.url))
        return page

    yield new
    for context in contexts:
        context.close()
    assert faults == []

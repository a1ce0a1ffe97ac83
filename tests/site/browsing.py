"""Checks that every page must pass in a browser."""

import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

CHART_TEXT_FAULTS = """() => [...document.querySelectorAll(".canvas")].flatMap((canvas) => {
  const texts = [...canvas.querySelectorAll("text")].filter(
    (text) => text.textContent && text.checkVisibility({visibilityProperty: true}));
  return texts.flatMap((text, index) => {
    const a = text.getBoundingClientRect();
    const pixels = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
    const touched = texts.slice(index + 1).filter((other) => {
      const b = other.getBoundingClientRect();
      return a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
    });
    return pixels < 11 || a.left < 0 || touched.length ? [text.textContent] : [];
  });
})"""


def unfold_all(page):
    page.evaluate("document.querySelectorAll('.fold').forEach((fold) => (fold.open = true))")


def explore_all(page):
    unfold_all(page)
    for chart in page.locator("[data-chart] .canvas").all():
        chart.scroll_into_view_if_needed()
        expect(chart).to_have_class(re.compile("explored"), timeout=30_000)


def faults_of(page, width):
    """Chart text that is tiny or overlaps, sideways scrolling, and what axe finds serious."""
    # A click returns as soon as the next page begins to arrive.
    page.wait_for_load_state()
    unfold_all(page)
    if width > 360:
        explore_all(page)
    found = page.evaluate(CHART_TEXT_FAULTS)
    if page.evaluate("document.documentElement.scrollWidth") > width:
        found.append("scrolls sideways")
    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    return found + [(each["id"], each["nodes"][0]["html"]) for each in serious]

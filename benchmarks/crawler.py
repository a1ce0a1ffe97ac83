"""A crawler with no manners: it follows every link and picture of one site, and never pauses."""

import html
import random
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urldefrag, urljoin

import httpx

from benchmarks.server import CLIENT

CONNECTIONS = 4
LINK = re.compile(r'(?:href|src|og:image" content)="([^"]+)"')
# The site's limits for each address would otherwise count the readers and the crawler as one.
OWN_ADDRESS = {"X-Forwarded-For": "192.0.2.1"}
NO_REPLY = 0


def crawl(site_url: str, seconds: float) -> Counter[int]:
    """How many replies had each status."""
    deadline, generator = time.monotonic() + seconds, random.Random(0)
    waiting = [f"{site_url}{path}" for path in ("/", "/drives/", "/value/", "/runs/")]
    seen = set(waiting)

    def walk(url: str) -> list[int]:
        statuses = []
        while time.monotonic() < deadline:
            status, links = _visit(url)
            statuses.append(status)
            # Other sites are never asked.
            new = [link for link in links if link.startswith(f"{site_url}/") and link not in seen]
            seen.update(new)
            waiting.extend(new)
            url = waiting.pop(generator.randrange(len(waiting) - CONNECTIONS))
        return statuses

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return Counter(status for each in pool.map(walk, list(waiting)) for status in each)


def _visit(url: str) -> tuple[int, list[str]]:
    try:
        reply = CLIENT.get(url, headers=OWN_ADDRESS)
    except httpx.HTTPError:
        return NO_REPLY, []
    text = reply.text if "html" in reply.headers.get("Content-Type", "") else ""
    links = (urldefrag(urljoin(url, html.unescape(each))).url for each in LINK.findall(text))
    return reply.status_code, list(dict.fromkeys(links))

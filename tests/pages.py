"""Walking through a product's local pages."""

import asyncio
import html
import re
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import parse_qsl, urljoin, urlsplit

from tests.support import call, mcp_client

# Markup, template syntax, right-to-left text, and a word too long for any line.
HOSTILE = '"></textarea><img src=x onerror=alert(1)> {{ 7*7 }} مرحبا ' + "W" * 150
PHONE_WIDTH = 390


def fetch(address, target):
    """The status and the body of one page. `address` is what `ui` printed."""
    server = urlsplit(address)
    wanted = urlsplit(target)
    connection = HTTPConnection(server.netloc)
    connection.request("GET", f"{wanted.path}?{wanted.query}&{server.query}")
    reply = connection.getresponse()
    body = reply.read().decode()
    connection.close()
    return reply.status, body


def address_of(page, target):
    """Where `target` is in the site and the project that the tab shows."""
    return urljoin(page.url, page.evaluate("document.body.dataset.root") + target)


def go_to(page, target):
    return page.goto(address_of(page, target))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def agent_calls(product, tool, env=None, **arguments):
    """One call over MCP, in a thread, as the browser's driver has this one's event loop."""

    async def session():
        async with mcp_client(product, env=env) as client:
            return await call(client, tool, **arguments)

    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(lambda: asyncio.run(session())).result()
    assert reply["ok"], reply
    return reply


def crawl(address):
    """Every page that links lead to, by target. Links that differ only in a date count as one."""
    pages = {}
    root = re.search('data-root="(.*?)"', fetch(address, "/")[1])[1]
    waiting = ["/"]
    known_kinds = {_kind_of_page("/")}
    while waiting:
        target = waiting.pop()
        status, pages[target] = fetch(address, target)
        assert status == 200, target
        for action in re.findall('<form [^>]*action="([^"]*)', pages[target]):
            assert action.startswith(root), f"A form on {target} leaves the project."
        for href in re.findall(r'<a [^>]*href="(/[^"#]*)', pages[target]):
            assert href.startswith(root), f"A link on {target} leaves the project."
            link = html.unescape(href).removeprefix(root)
            kind = _kind_of_page(link)
            if kind not in known_kinds:
                known_kinds.add(kind)
                waiting.append(link)
    return pages


def overflowing(page, address, targets):
    """Those of the pages that scroll sideways on a phone, with every fold open."""
    targets = list(targets)
    assert targets, "There is no page to measure."
    page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
    page.goto(address)
    measure = """() => {
        for (const fold of document.querySelectorAll("details")) fold.open = true;
        return document.documentElement.scrollWidth;
    }"""

    def width(target):
        assert go_to(page, target).ok, target
        return page.evaluate(measure)

    return [target for target in targets if width(target) > PHONE_WIDTH]


def _kind_of_page(target):
    parts = urlsplit(re.sub(r"\d{4}-\d\d-\d\d", "date", target))
    return parts.path, frozenset(parse_qsl(parts.query))

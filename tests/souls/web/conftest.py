from contextlib import closing

import pytest

from ghostpaw_core import clock
from ghostpaw_souls import connect
from ghostpaw_souls._web.demo import fill_demo
from tests.support import serving


@pytest.fixture
def db():
    with closing(connect()) as opened:
        yield opened


@pytest.fixture
def address():
    with serving("souls") as printed:
        yield printed


@pytest.fixture
def example(db, address, page):
    """The browser, at the roster of a file that holds the demo's souls."""
    fill_demo(db, clock.now())
    page.goto(address)
    return page

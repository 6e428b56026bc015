"""The files that release 0.1.0 wrote."""

import json
import shutil
from importlib import import_module

from tests.support import ROOT

RELEASE = ROOT / "tests" / "fixtures" / "0.1.0"


def package_of(product):
    return import_module(f"ghostpaw_{product}")


def released_file(product, folder):
    folder.mkdir(exist_ok=True)
    return shutil.copy(RELEASE / f"{product}.db", folder)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]

import subprocess
import sys
from importlib import import_module

import pytest

PACKAGES = ["ghostpaw_codex", "ghostpaw_questlog", "ghostpaw_souls"]


@pytest.mark.parametrize("package", PACKAGES)
def test_importing_a_package_loads_nothing_of_it_yet(package):
    code = f"import sys, {package}; print(*sorted(m for m in sys.modules if 'ghostpaw' in m))"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert set(loaded.stdout.split()) == {package, "ghostpaw_core", "ghostpaw_core.lazy"}


@pytest.mark.parametrize("package", PACKAGES)
def test_every_name_is_there_when_it_is_asked_for(package):
    code = f"import {package} as p; p.read, p.tools; from {package} import *; connect(':memory:')"
    subprocess.run([sys.executable, "-c", code], check=True)
    module = import_module(package)
    assert set(module.__all__) <= set(dir(module))
    assert not hasattr(module, "no_such_name")

"""Each way of installing a product, tried outside the checkout."""

import json
import re
import shlex
import sys
import tarfile
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.shipping.support import (
    STORED,
    UV,
    WRITES,
    commit_all,
    copy_repository,
    run,
    store_over_mcp,
)
from tests.support import PRODUCTS, ROOT

each_product = pytest.mark.parametrize("product", PRODUCTS)


@pytest.fixture(autouse=True)
def _the_workspaces_versions(monkeypatch):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    monkeypatch.setenv("UV_EXCLUDE_NEWER", settings["tool"]["uv"]["exclude-newer"])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A repository with its sdists, wheels and bundles in `dist`. The wheels come from sdists."""
    folder = copy_repository(tmp_path_factory.mktemp("built"))
    commit_all(folder, "Release")
    run(UV, "build", "--all-packages", cwd=folder)
    run(sys.executable, folder / "scripts/build_bundles.py")
    return folder


def artifact(built, package, suffix):
    (file,) = built.glob(f"dist/ghostpaw?{package}-*{suffix}")
    return file


def assert_does_its_job(product, *command, cwd):
    tool, given = WRITES[product]
    run(*command, "call", tool, json.dumps(given), cwd=cwd)
    assert STORED in run(*command, "brief", cwd=cwd).stdout


@pytest.mark.parametrize("package", ["core", *PRODUCTS])
def test_wheels_and_sdists_hold_every_file_of_the_source(package, built):
    folder = built / "packages" / package
    skill = [file for file in folder.glob("skills/**/*") if file.is_file()]
    source = [f for f in folder.glob("src/**/*") if f.is_file() and f.suffix != ".pyc"]
    with ZipFile(artifact(built, package, ".whl")) as wheel:
        in_wheel = {name for name in wheel.namelist() if ".dist-info/" not in name}
    with tarfile.open(artifact(built, package, ".tar.gz")) as sdist:
        in_sdist = {folder / name.split("/", 1)[1] for name in sdist.getnames()}

    assert in_sdist >= {*source, *skill, folder / "LICENSE"}
    assert in_wheel == {
        *(file.relative_to(folder / "src").as_posix() for file in source),
        *(f"ghostpaw_{package}/{file.relative_to(folder).as_posix()}" for file in skill),
    }
    assert f"ghostpaw_{package}/py.typed" in in_wheel
    assert package == "core" or f"ghostpaw_{package}/skills/{package}/SKILL.md" in in_wheel


@each_product
@pytest.mark.parametrize("suffix", [".whl", ".tar.gz"])
def test_uvx_runs_a_built_package(product, suffix, built, tmp_path, asked):
    own, core = artifact(built, product, suffix), artifact(built, "core", suffix)
    uvx = [UV, "tool", "run", "--from", own, "--with", core, f"ghostpaw-{product}"]
    assert_does_its_job(product, *uvx, cwd=tmp_path)
    assert ("onnxruntime" in asked) == ("numpy" in asked) == (product != "questlog")


@each_product
def test_uvx_runs_from_a_git_address(product, built, tmp_path, asked):
    address = f"git+{built.as_uri()}#subdirectory=packages/{product}"
    uvx = [UV, "tool", "run", "--from", address, f"ghostpaw-{product}"]
    assert_does_its_job(product, *uvx, cwd=tmp_path)


def test_pip_installs_the_wheels_and_a_consumer_type_checks_against_them(built, tmp_path):
    python, wheels = tmp_path / "env/bin/python", list(built.glob("dist/*.whl"))
    run(UV, "venv", "--seed", tmp_path / "env")
    # uv brings the dependencies from its cache, and pip then checks them against our metadata.
    run(UV, "pip", "install", "--python", python, *wheels)
    run(UV, "pip", "uninstall", "--python", python, *(f.name.split("-")[0] for f in wheels))
    run(python, "-m", "pip", "install", "--no-index", "--no-compile", *wheels)
    for product in PRODUCTS:
        assert_does_its_job(product, python.with_name(f"ghostpaw-{product}"), cwd=tmp_path)

    consumer = Path(__file__).with_name("consumer.py")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python]
    run(*mypy, consumer, cwd=tmp_path)
    run(python, consumer, cwd=tmp_path)


@each_product
def test_an_unpacked_bundle_answers_a_tool_call(product, built, tmp_path, asked):
    folder = tmp_path / "Claude Extensions"
    with ZipFile(artifact(built, product, ".mcpb")) as bundle:
        bundle.extractall(folder)
        launch = json.loads(bundle.read("manifest.json"))["server"]["mcp_config"]
    arguments = [word.replace("${__dirname}", str(folder)) for word in launch["args"]]
    store_over_mcp(product, launch["command"], *arguments, cwd=tmp_path)


def test_the_dockerfiles_install_step_leaves_an_environment_that_needs_no_source(repository, asked):
    recipe = (repository / "packages/questlog/Dockerfile").read_text("utf-8")
    (step,) = re.findall(r"^RUN uv (.*)", recipe, re.MULTILINE)
    run(UV, *shlex.split(step.replace("--compile-bytecode", "")), cwd=repository)
    (repository / "packages").rename(repository / "gone")
    assert_does_its_job("questlog", repository / ".venv/bin/ghostpaw-questlog", cwd=repository)

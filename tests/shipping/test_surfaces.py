"""The generator, and the rules of the formats that it writes."""

import re
import sys

import pytest

from tests.shipping.support import read_json, run
from tests.support import PRODUCTS, ROOT, run_cli


def generate(repository, *options, status=0):
    return run(sys.executable, repository / "scripts/generate_surfaces.py", *options, status=status)


def test_drift_is_named_and_then_mended(repository):
    generate(repository)
    edited, missing = "packages/codex/server.json", "packages/souls/hooks/hooks.json"
    left_over = "packages/souls/skills/souls/references/dropped.md"
    (repository / edited).write_text("{}")
    (repository / missing).unlink()
    (repository / left_over).write_text("# Dropped")

    named = generate(repository, "--check", status=1).stderr.splitlines()[1:]
    assert {line.strip() for line in named} == {edited, missing, left_over}
    assert (repository / edited).read_text() == "{}"
    generate(repository)
    generate(repository, "--check")


def test_the_address_and_owner_are_one_setting(repository):
    settings = repository / "pyproject.toml"
    (old,) = re.findall(r'^repository = "(.*)"', settings.read_text(), re.MULTILINE)
    settings.write_text(settings.read_text().replace(old, "https://github.com/acme/paws"))
    generate(repository)

    server = read_json(repository / "packages/codex/server.json")
    assert server["name"] == "io.github.acme/ghostpaw-codex"
    assert f"mcp-name: {server['name']}" in (repository / "packages/codex/README.md").read_text()
    traces = (old.encode(), f"io.github.{old.split('/')[3]}/".encode())
    files = (file for file in repository.rglob("*") if file.is_file() and file.suffix != ".pyc")
    assert not [file for file in files if any(trace in file.read_bytes() for trace in traces)]


@pytest.mark.parametrize("product", PRODUCTS)
def test_the_skill_and_the_registry_entry_keep_to_their_formats(product):
    folder = ROOT / "packages" / product
    skill = (folder / "skills" / product / "SKILL.md").read_text("utf-8")
    head = dict(re.findall(r"^(\w+): ?(.*)", skill.split("---\n")[1], re.MULTILINE))

    assert run_cli(product, "skill").stdout == skill
    assert head["name"] == product
    assert len(head["description"]) <= 1024
    assert set(head) <= {"name", "description", "license", "compatibility", "metadata"}
    assert skill.count("\n") < 500
    assert len(read_json(folder / "server.json")["description"]) <= 100

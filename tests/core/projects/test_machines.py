"""One user's machines, which meet at an `--all` place or through an export."""

import io
import json
import shutil

import pytest

from ghostpaw_core.projects import registry, scope
from tests.core.projects.support import repository, set_origin
from tests.core.sync.support import Copy, settle


class Machine(Copy):
    def add(self, folder, title):
        return self.create_quest(title, scope=str(folder))

    def project(self, folder):
        return scope.resolve_for_reading(self.db, str(folder))

    def titles(self, folder):
        sql = "SELECT title FROM questlog_quests WHERE scope = ? ORDER BY title"
        return [title for [title] in self.db.execute(sql, (self.project(folder),))]


@pytest.fixture(params=["place", "export"])
def machines(request, tmp_path):
    """Two machines, and a function that lets them meet."""
    both = [Machine("questlog", tmp_path / f"{name}.db") for name in ("laptop", "desktop")]

    def exchange_exports():
        for source, target in [both, both[::-1]] * 2:
            out = io.StringIO()
            source.export(out)
            target.import_file(io.BytesIO(out.getvalue().encode()))

    if request.param == "export":
        yield *both, exchange_exports
    else:
        for machine in both:
            machine.add_place("all", str(tmp_path / "all"), all=True)
        yield *both, lambda: settle(*both)
    for machine in both:
        machine.db.close()


@pytest.mark.parametrize("kind", ["folder", "repository", "origin"])
def test_an_equal_path_joins_nothing(machines, tmp_path, kind):
    laptop, desktop, meet = machines
    folder = tmp_path / "workspace"
    for machine, name in ((laptop, "a"), (desktop, "b")):
        folder.mkdir()
        if kind != "folder":
            repository(folder)
        if kind == "origin":
            set_origin(folder, name)
        machine.add(folder, name)
        if machine is laptop:
            shutil.rmtree(folder)
    meet()
    desktop.add(folder, "c")
    meet()
    assert desktop.titles(folder) == ["b", "c"]
    for machine in (laptop, desktop):
        assert sorted(project.records["quest"] for project in machine.list_projects()) == [1, 2]


def test_an_equal_name_after_a_rename_joins_nothing(machines, tmp_path):
    laptop, desktop, meet = machines
    for machine, name in ((laptop, "a"), (desktop, "b")):
        machine.add(set_origin(repository(tmp_path / name), name), name)
        machine.rename_project(name, "client")
    meet()
    laptop.add("client", "a2")
    meet()
    assert laptop.titles("client") == desktop.titles(tmp_path / "a") == ["a", "a2"]
    assert desktop.titles("client") == laptop.titles(tmp_path / "b") == ["b"]


def test_a_chosen_name_is_one_project_also_after_a_rename(machines):
    laptop, desktop, meet = machines
    laptop.add("work", "a")
    laptop.rename_project("work", "job")
    desktop.add("work", "b")
    meet()
    assert laptop.titles("work") == desktop.titles("job") == ["a", "b"]


def test_an_arriving_name_does_not_take_a_folders_short_name(machines, tmp_path):
    laptop, desktop, meet = machines
    laptop.add("work", "a")
    laptop.rename_project("work", "shop")
    desktop.add(repository(tmp_path / "shop"), "b")
    meet()
    assert registry.find_project(desktop.db, "shop") is None


def test_a_merge_reaches_the_other_machine_with_its_id(machines, tmp_path):
    laptop, desktop, meet = machines
    a, b = (set_origin(repository(tmp_path / name), name) for name in "ab")
    laptop.add(a, "a")
    desktop.add(b, "b")
    meet()
    merged = laptop.merge_projects(str(a), str(b))
    meet()
    assert desktop.titles(a) == desktop.titles(b) == ["a", "b"]
    [merge_id] = registry.merge_ids(laptop.db, merged.scope)
    assert registry.merge_ids(desktop.db, desktop.project(b)) == [merge_id]


def test_records_follow_a_first_origin_on_both_machines(machines, tmp_path):
    laptop, desktop, meet = machines
    shop = repository(tmp_path / "shop")
    laptop.add(shop, "a")
    meet()
    desktop.add("shop", "b")
    laptop.project(set_origin(shop, "shop"))
    meet()
    clone = set_origin(repository(tmp_path / "clone"), "shop")
    assert laptop.titles(shop) == desktop.titles(clone) == ["a", "b"]
    assert registry.merge_ids(laptop.db, laptop.project(shop)) == []


@pytest.mark.parametrize("is_heard_of", [True, False])
def test_a_checkout_on_the_other_machine_stays_out_of_the_origin(machines, tmp_path, is_heard_of):
    laptop, desktop, meet = machines
    shop = repository(tmp_path / "shop")
    laptop.add(shop, "a")
    meet()
    copy = shutil.copytree(shop, tmp_path / "copy")
    desktop.add(copy, "b")
    if is_heard_of:
        meet()
    laptop.add(set_origin(shop, "shop"), "c")
    meet()
    assert desktop.titles(copy) == ["a", "b"]
    assert laptop.titles(shop) == (["c"] if is_heard_of else ["a", "c"])


def test_an_export_without_keys_is_matched_by_its_records_and_not_by_a_path_name(tmp_path):
    laptop, desktop = (Machine("questlog", tmp_path / f"{name}.db") for name in "ab")

    def import_without_keys():
        out = io.StringIO()
        laptop.export(out)
        header, body = out.getvalue().split("\n", 1)
        header = json.dumps(json.loads(header) | {"projects": []})
        desktop.import_file(io.BytesIO(f"{header}\n{body}".encode()))

    desktop.add(repository(tmp_path / "shop"), "mine")
    name = desktop.project(tmp_path / "shop")
    for title in "ab":
        laptop.add(name, title)
        import_without_keys()
    assert desktop.titles(name) == ["mine"]
    assert sorted(project.records["quest"] for project in desktop.list_projects()) == [1, 2]
    laptop.db.close()
    desktop.db.close()

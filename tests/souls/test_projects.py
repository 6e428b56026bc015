"""An observation has a project, and its words stay there unless someone asks for them."""

import json
import subprocess
from contextlib import closing

import pytest

import ghostpaw_souls
from ghostpaw_core import clock
from ghostpaw_souls import InvalidInputError, NotFoundError, ShardOwner, read, write
from ghostpaw_souls._brief import brief
from tests.souls.exports import import_text, records
from tests.souls.support import day, observe, observe_daily, use
from tests.support import exported, run_cli

ACME = [
    "Skipped the tests of the Acme payroll.",
    "Skipped the tests of the Acme payroll again.",
    "Skipped the tests of the Acme payroll once more.",
]


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Go into a subfolder of the repository of this name, which is made if need be."""

    def enter(name):
        folder = tmp_path / name
        if not folder.exists():
            (folder / "src").mkdir(parents=True)
            origin = f"https://example.com/{name}.git"
            subprocess.run(["git", "init", "-q", folder], check=True)
            subprocess.run(["git", "-C", folder, "remote", "add", "origin", origin], check=True)
        monkeypatch.chdir(folder / "src")

    return enter


def drop(db, content, **fields):
    reply = use(db, "observe_soul", soulIds=["Reviewer"], source="user", content=content, **fields)
    return read.get_shard(db, reply["entities"][0]["id"], now=day(5))


def search(db, **fields):
    return {row["content"] for row in use(db, "search_souls", **fields)["data"]["items"]}


def test_the_library_uses_the_scope_and_never_the_folder(db, soul, enter, monkeypatch):
    enter("shop")
    assert observe(db, soul, "None.").shard.scope is None
    monkeypatch.setenv("GHOSTPAW_SCOPE", "blog")
    assert observe(db, soul, "The variable's.").shard.scope == "blog"
    assert observe(db, soul, "Given.", scope="acme").shard.scope == "acme"
    assert observe(db, soul, "Global.", scope="global").shard.scope is None
    with pytest.raises(InvalidInputError):
        observe(db, soul, "Everywhere.", scope="all")


def test_tools_and_commands_use_the_project_of_the_souls_choice(db, soul, enter):
    enter("shop")
    write.use_soul(db, soul.id)
    drop(db, "By the tool.")
    batch = [{"content": "In a batch."}, {"content": "Mine.", "private": True}]
    use(db, "observe_soul", action="drop_batch", soulId="Reviewer", source="ci", shards=batch)
    assert run_cli("souls", "observe", "Reviewer", "By the command.", "--private").returncode == 0
    [project] = ghostpaw_souls.list_projects(db)
    assert (project.name, project.records) == ("shop", {"soul": 1, "shard": 4})
    private_ids = [number for number in range(1, 5) if read.get_shard(db, number).private]
    assert private_ids == [3, 4]

    assert run_cli("souls", "share", "3", "4").returncode == 0
    assert run_cli("souls", "unshare", "1").returncode == 0
    assert run_cli("souls", "move", "1", "2", "blog").returncode == 0
    shards = [read.get_shard(db, number) for number in (1, 2, 3)]
    owners = [(shard.scope, shard.private) for shard in shards]
    assert owners == [("blog", True), ("blog", False), (project.scope, False)]


def test_sharing_and_moving_say_what_they_changed(db, soul):
    shard = drop(db, "Mine.", scope="global", private=True)
    reply = use(db, "observe_soul", action="share", shardIds=[shard.id])
    assert [warning["code"] for warning in reply["warnings"]] == ["no_project"]
    assert use(db, "observe_soul", action="share", shardIds=[shard.id])["outcome"] == "no_op"
    move = {"action": "move", "shardIds": [shard.id], "scope": "shop"}
    assert use(db, "observe_soul", **move)["summary"] == "Moved 1 shard to shop."
    assert use(db, "observe_soul", **move)["outcome"] == "no_op"
    with pytest.raises(NotFoundError):
        write.move_shards(db, [shard.id, 99], "blog")
    assert read.get_shard(db, shard.id).scope == "shop"


def test_searches_and_lists_see_this_project_and_the_global_ones(db, soul, enter, monkeypatch):
    enter("acme")
    foreign = drop(db, "Acme remark.", tags=["payroll"])
    enter("shop")
    drop(db, "Shop remark.")
    drop(db, "Global remark.", scope="global")
    visible = {"Shop remark.", "Global remark."}
    assert search(db, query="remark") == search(db, soulId="Reviewer") == visible
    assert search(db, query="remark", scope="all") == {*visible, "Acme remark."}
    assert search(db, shardIds=[foreign.id], scope="all") == {"Acme remark."}
    summary = use(db, "search_souls", shardIds=[1, 2])["summary"]
    assert summary.startswith("1 match. Other projects have 1;")
    summary = use(db, "search_souls", tags=["payroll"])["summary"]
    assert summary.startswith("0 matches. Other projects have 1;")
    assert "Acme" in run_cli("souls", "--scope", "all", "search_souls", "--query", "remark").stdout

    monkeypatch.setenv("GHOSTPAW_SCOPE", ".")
    assert {shard.content for shard in read.list_shards(db, now=day(5))} == visible
    assert {shard.content for shard in read.search_shards(db, "remark", now=day(5))} == visible
    assert read.shard_counts_by_tag(db, now=day(5)) == {}
    assert read.list_shards(db, scope="all", now=day(5)).total == 3


def test_revealing_a_souls_shards_leaves_other_projects_sealed(db, soul, enter):
    observe(db, soul, "Theirs.", scope="acme", sealed=True)
    enter("shop")
    observe(db, soul, "Ours.", scope=".", sealed=True)
    use(db, "observe_soul", action="reveal", soulId="Reviewer")
    assert search(db, soulId="Reviewer", scope="all") == {"Ours."}


def test_a_soul_learns_from_every_project_and_its_report_says_whose(db, soul, monkeypatch):
    observe(db, soul, ACME[0], "ci", on=0, scope="acme")
    monkeypatch.setenv("GHOSTPAW_SCOPE", "shop")
    assert not read.get_soul_profile(db, soul.id, now=day(5)).founding
    observe(db, soul, ACME[1], "user", on=2, private=True, same_as=1)
    assert observe(db, soul, ACME[2], "ci", on=3, scope="global", same_as=1).ready_soul_ids == (
        soul.id,
    )

    report = read.format_evidence(db, soul.id, scope="all", now=day(5))
    [theme] = report.themes
    owners = (ShardOwner("acme", False), ShardOwner("shop", True), ShardOwner("global", False))
    assert theme.owners == owners
    assert dict(zip(theme.examples, theme.example_owners, strict=True)) == dict(
        zip(ACME, owners, strict=True)
    )
    assert "in acme (1) and in shop, private (2) and in global (3)" in report.markdown
    reply = use(db, "inspect_souls_item", soulId="Reviewer", includeEvidence=True, scope="all")
    evidence = reply["data"]["evidence"]
    assert evidence["shardIdsByProject"] == {"acme": [1], "shop, private": [2], "global": [3]}
    assert evidence["clusters"][0]["exampleProjects"] == list(map(str, theme.example_owners[:2]))
    assert read.format_evidence(db, soul.id, query="payroll", now=day(5)).shard_count == 3


def test_the_report_counts_other_projects_but_neither_quotes_nor_names_them(db, soul, enter):
    enter("acme")
    observe_daily(db, soul, ACME, start=(clock.now() - day(5)).days, scope=".")
    enter("shop")
    reply = use(db, "inspect_souls_item", soulId="Reviewer", includeEvidence=True)
    assert reply["data"]["evidence"]["shardIdsByProject"] == {"other projects": [1, 2, 3]}
    assert [warning["code"] for warning in reply["warnings"]] == ["other_projects"]
    as_markdown = use(db, "inspect_souls_item", soulId="Reviewer", markdown=True)
    by_id = use(db, "search_souls", shardIds=[1, 2, 3])
    assert "acme" not in json.dumps([reply, as_markdown, by_id]).lower()
    assert "payroll" not in run_cli("souls", "show", "Reviewer").stdout
    assert "payroll" in run_cli("souls", "--scope", "all", "show", "Reviewer").stdout

    drop(db, "Skipped the tests of the shop's payroll.")
    reply = use(db, "inspect_souls_item", soulId="Reviewer", includeEvidence=True)
    quoted = [text for row in reply["data"]["evidence"]["clusters"] for text in row["examples"]]
    assert quoted == ["Skipped the tests of the shop's payroll."]
    trait = {
        "principle": "Never skip the tests.",
        "provenance": "Seen often.",
        "shardIds": [1, 2, 3],
    }
    added = use(db, "refine_soul", action="add_trait", soulId="Reviewer", **trait)
    assert "acme" not in json.dumps(added).lower()


def test_the_brief_and_the_hook_quote_no_other_project(db, soul, enter, tmp_path):
    enter("acme")
    first_day = (clock.now() - day(5)).days
    observe_daily(db, soul, ACME, start=first_day, scope=".")
    assert ACME[2] in brief(db, 9_000)
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(tmp_path / "shop")})
    enter("shop")
    for text in (brief(db, 9_000), run_cli("souls", "hook", "start", stdin=event).stdout):
        assert "3 observations agree. At a good moment" in text
        assert "payroll" not in text
    assert "payroll" not in run_cli("souls", "--scope", "all", "brief").stdout
    write.move_shards(db, [1], ".")
    assert ACME[0] in brief(db, 9_000)


def test_the_gates_replies_quote_no_other_project(db, soul, enter):
    observe_daily(db, soul, ACME, scope="acme")
    stray = observe(db, soul, "Wrote a limerick.", scope="acme").shard
    enter("shop")
    trait = {"action": "add_trait", "soulId": "Reviewer", "provenance": "Seen."}
    question = use(db, "refine_soul", **trait, principle="Be brief.", shardIds=[stray.id])
    assert question["clarification"]["options"] == [{"shardIds": [1, 2, 3]}]
    added = use(db, "refine_soul", **trait, principle="Never have skipped the tests of a payroll.")
    assert (added["data"]["citations"], len(added["next"])) == (0, 1)
    assert "Acme" not in json.dumps([question, added])


def test_a_projects_export_has_only_its_own_observations(db, soul):
    write.use_soul(db, soul.id, scope="shop")
    foreign_ids = observe_daily(db, soul, ACME, scope="acme", tags=["acme-tag"])
    observe(db, soul, "From before there were projects.", "old-source")
    own = observe(db, soul, "Of the shop.", scope="shop", private=True).shard
    write.add_trait(
        db, soul.id, principle="Test.", provenance="Seen.", shard_ids=[*foreign_ids, own.id]
    )
    text = exported(ghostpaw_souls.export, db, only="shop")
    for word in ("acme", "channel", "before there", "old-source"):
        assert word not in text.lower()
    with closing(ghostpaw_souls.connect(":memory:")) as copy:
        import_text(copy, text)
        [shard] = read.list_shards(copy, include_spent=True)
        assert (shard.content, shard.scope, shard.private) == ("Of the shop.", "shop", True)
        assert shard.cited_by

    # A project that chose no soul exports the one that its observations are about.
    with closing(ghostpaw_souls.connect(":memory:")) as copy:
        import_text(copy, exported(ghostpaw_souls.export, db, only="acme"))
        assert read.list_shards(copy, "Reviewer", include_spent=True).total == 3


def test_observations_follow_a_renamed_or_merged_project(db, soul):
    observe(db, soul, "First.", scope="shop")
    observe(db, soul, "Second.", scope="store")
    ghostpaw_souls.rename_project(db, "shop", "market")
    assert ghostpaw_souls.merge_projects(db, "store", "market").records == {"shard": 2}


def test_the_longest_texts_import_and_longer_ones_are_refused(db):
    label = "\ufdfa" * 500
    sentence = "word " * 799 + "words"
    traits = [{"principle": sentence, "provenance": sentence}]
    soul = write.create_soul(db, name=label, essence="I am.", traits=traits, reason=sentence)
    observe(db, soul, sentence, label, tags=[label])
    text = exported(ghostpaw_souls.export, db)
    with closing(ghostpaw_souls.connect(":memory:")) as copy:
        for column in ("content", "principle", "name"):
            with pytest.raises(InvalidInputError, match="the limit is"):
                import_text(copy, text.replace(f'"{column}":"', f'"{column}":"x'))
        import_text(copy, text)
        assert records(copy) == records(db)


def test_a_new_origin_gets_a_hint_and_no_observations(db, soul, enter):
    enter("acme")
    drop(db, ACME[0])
    subprocess.run(["git", "remote", "set-url", "origin", "https://example.com/new"], check=True)
    assert search(db, soulId="Reviewer") == set()
    text = run_cli("souls", "brief").stdout
    assert "projects move" in text
    assert "payroll" not in text


def test_the_generic_command_moves_to_the_scope_flag(db, soul, monkeypatch):
    shard = observe(db, soul, "Skipped the tests.", scope="shop").shard
    move = ("observe_soul", "--action", "move", "--shard-ids", str(shard.id))
    monkeypatch.setenv("GHOSTPAW_SCOPE", "acme")
    assert json.loads(run_cli("souls", *move).stdout)["outcome"] == "needs_clarification"
    assert run_cli("souls", *move, "--scope", "blog").returncode == 0
    assert read.get_shard(db, shard.id).scope == "blog"

"""Every page renders: on an empty file, on the demo, and with text that looks like markup."""

import json
import re
from contextlib import closing

from ghostpaw_core import clock
from ghostpaw_souls import Consolidation, LevelUpPlan, add_place, connect, ether, read, write
from ghostpaw_souls._web.demo import fill_demo
from tests.pages import HOSTILE, crawl, fetch, overflowing
from tests.support import run_cli, serving

SOUL_PAGES = ["", "/observations", "/refine", "/level-up", "/history", "/prompt", "/settings"]


def test_an_empty_file_says_how_to_begin_and_gets_no_ether(address, tmp_path):
    pages = crawl(address)
    assert "No active souls yet" in pages["/"]
    assert "ghostpaw-souls ether refresh" in pages["/ether"]
    assert fetch(address, "/ether/1")[0] == 404
    assert not (tmp_path / "ether.db").exists()


def test_the_demo_shows_every_feature_and_leaves_the_users_files_alone(tmp_path):
    with serving("souls", "--demo") as address:
        names = re.findall(r'href="[^"]*/souls/\d+">(.*?)<', fetch(address, "/")[1])
        refine, history = (fetch(address, f"/souls/1/{each}")[1] for each in ("refine", "history"))
        assert "Rubber Duck" in fetch(address, "/ether")[1]
    assert names == ["Reviewer", "Innkeeper", "Support Voice", "Tutor", "Rubber Duck", "Mentor"]
    for word in (
        "No trait yet",
        "Evidence for",
        "Lapse from",
        "Not yet judged",
        ": rarer",
        "Stale",
        "Also seen in",
        "suggested",
    ):
        assert word in refine
    for word in ("Forced", "Undone", "<del>- Reject any change over 200 lines.\n</del>"):
        assert word in history
    assert not list(tmp_path.iterdir())


def test_a_demo_in_memory_writes_no_ether(tmp_path):
    with closing(connect(":memory:")) as db:
        fill_demo(db, clock.now())
        assert read.get_soul(db, "Rubber Duck").level == 1
        assert {each.role for each in read.format_evidence(db, "Support Voice").themes} == {
            "evidence"
        }
    assert not list(tmp_path.iterdir())


def test_the_demos_links_all_work_and_junk_gets_a_proper_page(db, address):
    fill_demo(db, clock.now())
    pages = crawl(address)
    assert {f"/souls/1{each}" for each in SOUL_PAGES} <= pages.keys()
    assert not any("planted bugs" in html for html in pages.values())

    for missing in ("souls/99", "traits/999", "shards/999", "ether/99", f"souls/{'9' * 5000}"):
        assert fetch(address, f"/{missing}")[0] == 404
    assert "No unsealed observation has the id 999" in fetch(address, "/shards/999")[1]
    assert "(it has 2 of 3 pending observations)" in pages["/souls/3"]
    assert "no version 99" in fetch(address, "/souls/1/compare?old=99")[1]
    assert "no active trait 2" in fetch(address, "/souls/1/refine?trait=2")[1]
    targets = ["/", "/search", "/ether", "/maintenance", "/souls/1/compare"]
    for target in [*targets, *(f"/souls/1{each}" for each in SOUL_PAGES)]:
        assert fetch(address, f"{target}?page={'9' * 14}")[0] == 200
        for junk in ("-1", "%00", "%22%C2%B2", "9" * 30):
            names = ("page", "q", "tag", "source", "category", "show", "trait", "theme", "old")
            status, html = fetch(address, f"{target}?{'&'.join(f'{n}={junk}' for n in names)}")
            assert (status in (200, 400, 404), "<h1" in html) == (True, True), (target, junk)


def test_the_roster_says_that_a_retired_soul_reaches_no_agent(db):
    write.create_soul(db, name="Poet", essence="I rhyme.")
    write.use_soul(db, "Poet", scope="shop")
    with serving("souls", "--scope", "shop") as address:
        assert "Agents in shop start with" in fetch(address, "/")[1]
        write.retire_soul(db, "Poet")
        roster = fetch(address, "/")[1]
    assert "agents in shop get no soul" in roster
    assert "start with" not in roster
    assert "dormant" in run_cli("souls", "use", "--scope", "shop").stdout


def test_long_lists_are_paged_without_gaps(db, address):
    for number in range(30):
        soul = write.create_soul(db, name=f"Soul {number}", essence="I am.")
    for number in range(31):
        trait = write.add_trait(db, soul.id, principle=f"Rule {number}", provenance="Seen.")
        if number < 28:
            write.revert_trait(db, trait.id)

    def shown(target, pattern):
        html = "".join(fetch(address, f"{target}?page={page}")[1] for page in (1, 2, 3))
        return list(map(int, re.findall(pattern, html)))

    assert shown("/", r">Soul (\d+)<") == list(range(30))
    assert shown("/souls/30", r'plain" href="[^"]*/traits/\d+">Rule (\d+)') == list(range(28))
    assert shown("/souls/30/history", r"<span>Version (\d+)") == list(range(60, 0, -1))


def test_a_small_edit_of_a_long_essence_is_shown_in_short(db, address):
    words = [f"word{number}" for number in range(15_000)]
    write.create_soul(db, name="Long", essence=" ".join(words))
    words[7_000] = "edited"
    write.update_soul(db, 1, essence=" ".join(words))
    html = fetch(address, "/souls/1/history")[1]
    assert "word6999 <del>word7000</del><ins>edited</ins> word7001" in html
    assert len(html) < 15_000
    assert "unchanged characters" in fetch(address, "/souls/1/refine")[1]
    assert " ".join(words) in fetch(address, "/souls/1/prompt")[1]


def test_stored_text_stays_text_and_fits_a_phone(db, address, page, tmp_path):
    traits = [{"principle": f"{HOSTILE} {n}", "provenance": HOSTILE} for n in range(4)]
    write.create_soul(db, name=HOSTILE, description=HOSTILE, essence=HOSTILE, traits=traits)
    write.drop_shard(db, content=HOSTILE, source=HOSTILE, tags=[HOSTILE], soul_ids=[1])
    write.cite_shard(db, 1, 1)
    plan = LevelUpPlan(HOSTILE * 2, [Consolidation([1, 2], HOSTILE, HOSTILE)], [], [3, 4])
    write.level_up(db, 1, plan, reason=HOSTILE)
    catalogue = tmp_path / "prompts.json"
    catalogue.write_text(json.dumps([dict.fromkeys(("name", "category", "prompt"), HOSTILE)]))
    with closing(ether.connect()) as prompts:
        ether.register(prompts, HOSTILE, catalogue)
        ether.register(prompts, f"{HOSTILE} lost", tmp_path / "lost.csv")
        ether.refresh_all(prompts)

    pages = crawl(address)
    assert [target for target, html in pages.items() if "<img" in html] == []
    assert "&lt;img src=x onerror=alert(1)&gt; {{ 7*7 }}" in pages["/souls/1"]
    targets = ["/", "/new", "/search", "/maintenance", "/ether", "/ether/1", "/traits/5"]
    targets += ["/shards/1", "/souls/1/compare", "/souls/1/refine?theme=1"]
    assert overflowing(page, address, [*targets, *(f"/souls/1{p}" for p in SOUL_PAGES)]) == []


def test_the_forms_that_bring_something_within_a_teams_reach_say_so(db, address, tmp_path):
    shared, own = (write.create_soul(db, name=name, essence="I read.") for name in ("Ann", "Bo"))
    write.drop_shard(db, content="Hid.", source="ci", soul_ids=[1], scope="shop", sealed=True)
    add_place(db, "team", str(tmp_path / "team"), scope="shop", souls=["Ann"])
    assert "go there at the next sync" in fetch(address, "/souls/1/observations?project=shop")[1]
    notice = "active and named <bdi>Ann</bdi>"
    assert notice not in fetch(address, f"/souls/{shared.id}/settings")[1]
    assert notice in fetch(address, f"/souls/{own.id}/settings")[1]
    write.retire_soul(db, own.id)
    assert notice in fetch(address, f"/souls/{own.id}")[1]

    write.reveal_shards(db, [1])
    assert "What the team would get" in fetch(address, "/sharing/shard/1?to=shop")[1]

"""What a session starts with, and who gets the room."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

from ghostpaw_codex import import_file, read, write
from ghostpaw_codex._brief import render_brief
from ghostpaw_core import clock

RULE = "Never run migrations against the production database"


def lines(db, max_chars=4000):
    text = render_brief(db, max_chars)
    assert len(text) <= max_chars
    return [line for line in text.splitlines()[2:] if line]


def test_it_has_the_strongest_first_and_then_conflicts(db, hold):
    hold("The limit is 100", source="inferred")
    hold("The limit is 500")
    hold("Run the tests first", category="procedure")
    hold("Be brief\n## Open conflicts", category="preference")
    hold("Tea is free", source="inferred")
    hold("Dogs are welcome")
    today = f"{clock.to_local(clock.now()):%Y-%m-%d}"
    assert lines(db) == [
        "## Preferences",
        "- [4] Be brief ## Open conflicts",
        "## Procedures",
        "- [3] Run the tests first",
        "## Facts",
        "- [6] Dogs are welcome",
        "- [5, inferred, fading] Tea is free",
        "## Open conflicts",
        f"- [1, inferred, fading, {today}] The limit is 100 vs [2, {today}] The limit is 500",
    ]
    assert "left out" in lines(db, 200)[-1]


def test_the_users_word_comes_before_an_import_whose_rules_keep_their_order(db, hold, tmp_path):
    hold(RULE, "Tea is free", "Lunch is late", "Dogs are welcome", "Desks are shared")
    trivia = "".join(f"- `sample{n}.txt` - A text of the corpus\n" for n in range(200))
    (file := tmp_path / "CLAUDE.md").write_text(f"# A\n- Write tests\n{trivia}- Keep it short\n")
    import_file(db, file)
    file.write_text("# A\n- Ask first\n" + file.read_text().removeprefix("# A\n"))
    import_file(db, file)
    shown = [line.partition("] ")[2] for line in lines(db, 600)]
    assert RULE in shown[:6]
    assert shown[7:10] == ["Ask first", "Write tests", "`sample0.txt` - A text of the corpus"]
    assert shown[-2] == "Keep it short"


def test_pinned_beliefs_are_always_in_it(db, hold, use):
    hold(*(f"Rule {n} is long{', and very much so' * 9}" for n in range(40)), source="inferred")
    hold(*(f"Liking number {n}" for n in range(99)), category="preference")
    for key in range(1, 41):
        use("revise_belief", action="pin", beliefId=key)
    use("revise_belief", "no_op", action="pin", beliefId=1)
    assert [line.split(",")[0] for line in lines(db)[1:41]] == [f"- [{n}" for n in range(1, 41)]
    use("revise_belief", action="unpin", beliefId=2)
    successor = write.correct_belief(db, 1, "Rule 0 is short")
    assert {each.id for each in read.list_pinned(db)} == {*range(3, 41), successor.id}


def test_a_claim_in_relative_time_is_warned_of_and_dated(db, use):
    now = datetime.now(UTC).replace(hour=12)
    given = {"source": "explicit", "now": now.isoformat()}
    [warning] = use("remember_belief", claim="The freeze starts tomorrow", **given)["warnings"]
    assert warning["code"] == "relative_time"
    assert lines(db)[1] == f"- [1, said {now:%Y-%m-%d}] The freeze starts tomorrow"
    later = (now + timedelta(days=3)).isoformat()
    same = {"claim": "The freeze starts tomorrow", "cues": ["merging"], "now": later}
    use("revise_belief", action="correct", beliefId=1, **same)
    assert lines(db)[1] == f"- [1, said {now:%Y-%m-%d}] The freeze starts tomorrow"
    for claim in ("Bills go out the next day", "Run `today` first", "Off today, 2030-01-01"):
        assert "warnings" not in use("remember_belief", claim=claim, **given)


def test_a_secret_is_masked_before_any_cut(db, hold):
    secret = "ghp_" + "q7Zk2Lm9Xw4Tb8Rn1Vc6Yh3Jd5Fg0PsAe2Uo"
    hold(f"{'word ' * 33}{secret} and more", "Another " * 40)
    write.dispute_beliefs(db, 1, 2)
    brief = render_brief(db, 4000)
    assert brief.count("] word word") == 2
    assert "ghp_" not in brief


def test_it_needs_neither_a_model_nor_the_tools():
    code = """import sys, ghostpaw_codex._brief as brief, ghostpaw_codex._database as database
db = database.connect()
brief.render_brief(db, 4000)
print(*{'numpy', 'pydantic', 'typer'} & sys.modules.keys())"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert not result.stdout.strip()


def test_pairs_are_worded_only_for_beliefs_that_may_get_room(db):
    claims = [f"The billing service stores its invoices for tenant{index}" for index in range(150)]
    categories = ("fact", "procedure", "preference", "capability", "custom") * 30
    entries = zip(claims, categories, strict=True)
    write.remember_many(db, [{"claim": claim, "category": kind} for claim, kind in entries])
    statements = []
    db.set_trace_callback(statements.append)
    assert len(lines(db, 1000)) > 5
    assert len(statements) < 200

"""What a person does with souls, in a browser."""

from playwright.sync_api import expect

from ghostpaw_souls import read, write
from tests.pages import go_to


def follow(page, *links):
    for name in links:
        page.get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def done(page):
    return expect(page.get_by_role("status").first)


def principles(db, soul):
    return [trait.principle for trait in read.list_traits(db, soul)]


def test_a_soul_is_created_retired_and_awakened_under_a_free_name(page, address, db):
    page.goto(address)
    follow(page, "Write the first")
    page.get_by_label("Name").fill("Poet")
    page.get_by_label("Essence").fill("I count syllables.")
    expect(page.locator("#preview pre")).to_have_text("# Poet I count syllables.")
    assert not read.list_souls(db)
    page.get_by_label("Principle 2").fill("Rhyme rarely.")
    press(page, "Create")
    expect(page.get_by_role("alert")).to_have_text("What should the provenance of trait 2 be?")
    page.get_by_label("Provenance 2").fill("Readers winced.")
    press(page, "Create")
    expect(page.get_by_text("9 free slots")).to_be_visible()
    assert (read.get_soul(db, "Poet").id, principles(db, "Poet")) == (1, ["Rhyme rarely."])

    follow(page, "Settings")
    page.get_by_role("spinbutton", name="Trait slots").fill("3")
    press(page, "Save")
    done(page).to_contain_text("Updated Poet")
    page.get_by_text("Retire this soul…").click()
    press(page, "Retire it")
    done(page).to_contain_text("dormant")
    write.create_soul(db, name="Poet", essence="I took the name.")
    follow(page, "Roster", "Dormant · 1", "Poet")
    press(page, "Awaken")
    expect(page.get_by_role("alert")).to_contain_text("already named Poet")
    page.get_by_label("another name").fill("Bard")
    press(page, "Awaken")
    done(page).to_contain_text("Bard is awake")
    assert read.get_soul(db, 1).trait_limit == 3


def test_the_gate_says_what_is_missing_and_can_be_forced(example, db):
    page, before = example, principles(db, "Tutor")
    follow(page, "Tutor", "Refine")
    page.get_by_label("Principle").fill("Draw it first.")
    expect(page.locator("#preview ins")).to_have_text("- Draw it first.")
    page.get_by_label("Provenance").fill("Sketches worked.")
    press(page, "Add the trait")
    expect(page.get_by_role("alert")).to_contain_text("2 different sources")
    expect(page.get_by_label("Principle")).to_have_value("Draw it first.")
    assert principles(db, "Tutor") == before
    page.get_by_label("Force this change").check()
    press(page, "Add the trait")
    done(page).to_contain_text("Added trait")
    assert read.list_versions(db, "Tutor")[-1].forced


def test_an_observation_opens_the_gate_and_its_theme_becomes_a_trait(example, db):
    page = example
    follow(page, "Tutor", "Add an observation")
    page.get_by_label("What happened").fill("A sketch of a pie made fractions click.")
    page.get_by_label("Source").fill("survey")
    page.get_by_label("Tags").fill("pictures, fractions")
    press(page, "Record")
    done(page).to_contain_text("Now ready to change: Tutor")
    follow(page, "Refine", "Make it a trait")
    page.get_by_label("Provenance").fill("Three sketches worked.")
    page.get_by_label("Principle").fill("Draw it first.")
    expect(page.locator("#preview ins")).to_have_text("- Draw it first.")
    previewed = page.locator("#preview pre").text_content()
    press(page, "Add the trait")
    done(page).to_contain_text("Added trait")
    assert previewed == read.render_soul(db, "Tutor") + "\n"
    first = read.list_traits(db, "Tutor")[0]
    assert (first.principle, first.citations) == ("Draw it first.", 3)

    follow(page, "Essence")
    page.get_by_label("Essence").fill("I teach with a pencil.")
    press(page, "Save the essence")
    press(page, "Mark as attuned")
    expect(page.get_by_text("an observation newer than its last attunement")).to_be_visible()
    assert read.get_soul(db, "Tutor").essence == "I teach with a pencil."


def test_a_level_up_is_validated_rolled_back_and_restored(example, db):
    page, before = example, read.render_soul(db, "Innkeeper")
    follow(page, "Innkeeper", "Plan level 2")

    def place(trait, fate):
        page.get_by_role("group", name=trait).get_by_label(fate).check()

    place("Never step out", "Promote")
    place("short sentences", "Merge A")
    page.get_by_label("Principle of merge A").fill("Use few words.")
    page.get_by_label("Provenance of merge A").fill("Speeches were skipped.")
    page.get_by_label("New essence").fill("I never leave my inn, or my story.")
    expect(page.locator("#preview")).to_contain_text("needs at least two source traits")
    press(page, "Level up")
    expect(page.get_by_role("alert")).to_contain_text("needs at least two source traits")
    place("plain words", "Merge A")
    expect(page.locator("#preview")).to_contain_text("The plan is valid.")
    assert read.render_soul(db, "Innkeeper") == before
    press(page, "Level up")
    done(page).to_contain_text("reached level 2")
    after, levelled = read.render_soul(db, "Innkeeper"), read.get_soul(db, "Innkeeper")
    assert levelled.essence == "I never leave my inn, or my story."
    assert principles(db, "Innkeeper") == [
        "Trade a rumour for a rumour.",
        "Hint at the way, and never draw the map.",
        "Use few words.",
    ]

    follow(page, "Level up")
    page.get_by_text("Roll back…").click()
    press(page, "Roll back to level 1")
    expect(page.locator(".timeline > li").first.locator("del").last).to_have_text(
        "- Use few words."
    )
    assert read.render_soul(db, "Innkeeper") == before
    page.get_by_text(f"Restore version {levelled.version}…").click()
    press(page, f"Restore version {levelled.version}")
    done(page).to_contain_text(f"as it was in version {levelled.version}")
    assert read.render_soul(db, "Innkeeper") == after


def test_evidence_is_sealed_revealed_cited_and_erased(example, db):
    page, seen = example, "Apologised four times in one reply."
    follow(page, "Support Voice", "Observations")
    page.get_by_label("What happened").fill(seen)
    page.get_by_label("Source").fill("ticket")
    page.get_by_label("Bears on").select_option(label="A lapse from: Apologise once.")
    page.get_by_label("Seal it").check()
    press(page, "Record")
    done(page).to_contain_text("Sealed")
    expect(page.get_by_text(seen)).to_have_count(0)
    page.get_by_text("Reveal 1 sealed observation…").click()
    press(page, "Reveal them")
    follow(page, seen)
    page.get_by_label("Evidence for").select_option(label="Apologise once.")
    press(page, "Cite it")
    done(page).to_contain_text("now cites")
    (shard,) = read.search_shards(db, seen)
    assert (shard.stance, shard.cited_by) == ("contradicts", (shard.trait_id,))

    follow(page, "Apologise once.")
    page.get_by_text("Revert this trait…").click()
    press(page, "Revert it")
    press(page, "Reactivate")
    done(page).to_contain_text("now active")
    follow(page, seen)
    page.get_by_text("Erase this observation…").click()
    press(page, "Erase it for good")
    done(page).to_contain_text("Erased 1 observation")
    assert not read.search_shards(db, seen, include_spent=True)


def test_search_maintenance_and_the_ether(example, db):
    page = example
    follow(page, "Search")
    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("linter\n")
    follow(page, "Leave formatting to the linter.")
    expect(page.get_by_role("heading", level=1)).to_have_text("Reviewer")

    follow(page, "Maintenance")
    press(page, "Run maintenance")
    done(page).to_have_text("Faded 1 observation. 2 souls ready to change.")

    follow(page, "Ether")
    page.get_by_role("searchbox").fill("riddles")
    press(page, "Search")
    expect(page.get_by_role("article")).to_have_count(1)
    follow(page, "Riddling Sphinx")
    press(page, "Manifest")
    expect(page.get_by_role("heading", name="Being founded")).to_be_visible()
    assert read.get_soul(db, "Riddling Sphinx").essence.startswith("I guard the door")


def test_a_themes_observations_are_cited_without_the_gate_and_only_for_its_trait(example, db):
    page = example
    follow(page, "Reviewer", "Refine", "Make it a trait")
    expect(page.get_by_role("group", name="Cite")).to_be_visible()
    follow(page, "Revise")
    expect(page.get_by_role("group", name="Cite")).to_have_count(0)

    trait = write.add_trait(db, "Tutor", principle="A sketch makes it click.", provenance="Seen.")
    follow(page, "Roster", "Tutor", "Refine")
    expect(page.get_by_text("The gate is closed.")).to_be_visible()
    for left in (1, 0):
        page.get_by_role("button", name="It was followed").first.click()
        expect(page.get_by_role("button", name="It was followed")).to_have_count(left)
    press(page, "Cite it")
    done(page).to_contain_text("now cites these 2 observations")
    expect(page.get_by_role("button", name="Cite it")).to_have_count(0)
    follow(page, trait.principle, "A sketch of a balance made equations click.")
    press(page, "Take the citation back")
    done(page).to_contain_text("no longer cites")
    assert read.get_trait(db, trait.id).citations == 1
    page.get_by_label("Stance").select_option("")
    press(page, "Save the stance")
    done(page).to_contain_text("not yet judged")


def test_a_weak_theme_says_what_it_lacks_and_unticked_observations_are_not_cited(example, db):
    page = example
    follow(page, "Reviewer", "Refine", "Make the trait clearer")
    page.get_by_label("Principle").fill("Trace each error path.")
    press(page, "Save the trait")
    expect(page.get_by_text("It needs observations from 2 different sources").first).to_be_visible()
    follow(page, "Refine", "Make it a trait")
    for box in page.get_by_role("group", name="Cite").get_by_role("checkbox").all():
        box.uncheck()
    page.get_by_label("Principle").fill("Ask how long a database migration locks a table.")
    page.get_by_label("Provenance").fill("Seen.")
    press(page, "Add the trait")
    done(page).to_contain_text("Added trait")
    assert max(read.list_traits(db, "Reviewer"), key=lambda trait: trait.id).citations == 0


def test_counts_and_offers_are_true(example, db):
    page = example

    def stat(label):
        return expect(page.locator(f".stats div:has(dt:text-is('{label}')) dd"))

    expect(page.get_by_role("article").last.locator(".gauges b").first).to_have_text("New")
    follow(page, "Maintenance")
    for label, count in {"To be faded": "1", "Faded": "0", "Sealed": "1"}.items():
        stat(label).to_have_text(count)
    press(page, "Run maintenance")
    stat("To be faded").to_have_text("0")
    stat("Faded").to_have_text("1")

    former = read.list_traits(db, "Innkeeper")[0]
    write.revert_trait(db, former.id)
    write.update_soul(db, "Innkeeper", name="The keeper of the inn " * 22, trait_limit=4)
    go_to(page, f"/traits/{former.id}")
    expect(page.get_by_text("Every slot is taken")).to_be_visible()
    expect(page.get_by_role("button", name="Reactivate")).to_have_count(0)
    follow(page, "Sheet")
    assert page.locator(".hero").bounding_box()["height"] < 300


def test_an_observation_is_filed_kept_private_shared_and_moved(page, address, db, soul):
    write.drop_shard(db, content="Of a client.", source="ci", soul_ids=[soul.id], scope="acme")
    write.use_soul(db, soul.id, scope=".")
    page.goto(address)
    follow(page, "Reviewer", "Observations")
    page.get_by_label("What happened").fill("Talked too much.")
    page.get_by_label("Source").fill("user")
    page.get_by_label("Private").check()
    press(page, "Record")
    done(page).to_contain_text("Recorded observation 2.")
    shard = read.get_shard(db, 2)
    assert shard.private
    assert read.get_soul_in_use(db, scope=shard.scope).id == soul.id
    follow(page, "Refine")
    expect(page.locator("blockquote", has_text="Of a client.")).to_contain_text("acme")

    go_to(page, f"/souls/{soul.id}/observations?project={shard.scope}")
    expect(page.get_by_text("Of a client.")).to_have_count(0)
    follow(page, "Talked too much.")
    follow(page, "Share…")
    press(page, "Share it")
    done(page).to_contain_text("Shared 1 observation.")
    page.get_by_text("Move to another project").click()
    page.locator("select[name=to]").select_option("acme")
    press(page, "Preview the move")
    press(page, "Move it")
    done(page).to_contain_text("Moved 1 observation to acme.")
    follow(page, "Make private…")
    press(page, "Make it private")
    done(page).to_contain_text("Made 1 observation private.")
    assert (read.get_shard(db, 2).scope, read.get_shard(db, 2).private) == ("acme", True)

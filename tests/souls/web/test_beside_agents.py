"""A page is open while an agent writes over MCP."""

from playwright.sync_api import expect

from ghostpaw_souls import read, write
from tests.pages import address_of, agent_calls, go_to, press


def agent_updates(**fields):
    agent_calls("souls", "manage_soul", action="update", soulId=1, force=True, **fields)


def test_settings_save_only_what_was_changed_and_by_keyboard_alone(example, db):
    page = example
    go_to(page, "/souls/1/settings")
    agent_updates(name="Critic")
    slots = page.get_by_role("spinbutton", name="Trait slots")
    for _ in range(40):
        page.keyboard.press("Tab")
        if slots.evaluate("field => field === document.activeElement"):
            break
    page.keyboard.type("12\n")
    expect(page.get_by_role("status").first).to_contain_text("Updated Critic")
    assert (read.get_soul(db, 1).name, read.get_soul(db, 1).trait_limit) == ("Critic", 12)


def test_a_level_up_never_undoes_a_newer_essence_and_keeps_what_was_typed(example, db):
    page = example
    go_to(page, "/souls/1/level-up")
    page.get_by_label("New essence").fill("Mine.")
    agent_updates(essence="The agent's.")
    press(page, "Level up")
    expect(page.get_by_role("alert")).to_contain_text("“New essence” has changed")
    expect(page.get_by_label("New essence")).to_have_value("Mine.")
    expect(page.get_by_text("Now: The agent's.")).to_be_visible()
    assert (read.get_soul(db, 1).essence, read.get_soul(db, 1).level) == ("The agent's.", 3)


def test_a_rollback_pressed_in_two_tabs_goes_back_one_level(example, db):
    tabs = [example, example.context.new_page()]
    for tab in tabs:
        tab.goto(address_of(example, "/souls/1/level-up"))
        tab.get_by_text("Roll back…").click()
    for tab in tabs:
        press(tab, "Roll back to level 2")
        tab.wait_for_load_state()
    expect(tabs[1].get_by_role("alert")).to_contain_text("has changed since you opened")
    assert read.get_soul(db, 1).level == 2


def test_a_new_wording_leaves_the_agents_provenance(example, db):
    page, trait = example, read.list_traits(db, "Mentor")[0]
    go_to(page, f"/souls/{trait.soul_id}/refine?trait={trait.id}")
    write.revise_trait(db, trait.id, provenance="The agent's.")
    page.get_by_label("Principle").fill("Mine.")
    press(page, "Save the trait")
    expect(page.get_by_role("status").first).to_contain_text("Revised trait")
    trait = read.get_trait(db, trait.id)
    assert (trait.principle, trait.provenance) == ("Mine.", "The agent's.")


def test_a_soul_is_chosen_for_a_project(example, db, tmp_path):
    page = example
    write.use_soul(db, "Tutor", scope=str(tmp_path))
    go_to(page, "/souls/2/settings")
    page.get_by_role("combobox", name="Project", exact=True).select_option(label=tmp_path.name)
    press(page, "Use it there")
    expect(page.get_by_text(f"Used in {tmp_path.name}")).to_be_visible()
    assert read.get_soul_in_use(db, scope=str(tmp_path)).name == "Innkeeper"
    press(page, "Stop")
    expect(page.get_by_role("status").first).to_contain_text("No soul is chosen")
    assert read.get_soul_in_use(db, scope=str(tmp_path)).name == "Reviewer"


def test_a_whim_is_asked_about_in_the_pages_words(model, example, db):
    page = example
    go_to(page, "/souls/1/refine")
    page.get_by_label("Principle").fill("Order pizza on Fridays.")
    page.get_by_label("Provenance").fill("Hunger.")
    press(page, "Add the trait")
    expect(page.get_by_role("alert")).to_contain_text("Choose its theme in the evidence, or tick")
    page.get_by_label("Force this change").check()
    press(page, "Add the trait")
    expect(page.get_by_role("status").first).to_contain_text("Added trait")
    assert "shard" not in page.locator("main").inner_text().lower()
    assert read.list_versions(db, 1)[-1].forced

import sqlite3

import pytest

from ghostpaw_souls import (
    ConflictError,
    ConstraintError,
    InvalidInputError,
    InvalidStateError,
    NotFoundError,
    init_souls_tables,
    read,
    write,
)
from tests.souls.support import FORMATTING, add_traits, carry_all, day, observe, observe_daily


def test_the_prompt_lists_the_most_cited_trait_first(db, soul):
    _, second = add_traits(db, soul, "Read the description first.", "Ask for tests.")
    write.cite_shard(db, observe(db, soul, "A test caught it.").shard.id, second)
    assert read.render_soul(db, soul.id) == (
        "# Reviewer\n\n*Reviews code*\n\nI look for the purpose first.\n\n"
        "## Traits\n\n- Ask for tests.\n- Read the description first."
    )
    assert "- Ask for tests. (Evidence: Seen.)" in read.render_soul(
        db, "reviewer", include_provenance=True
    )


def test_observing_and_attuning_leave_the_prompt_and_its_version_alone(db, soul):
    first, _ = add_traits(db, soul, "One.", "Two.")
    before = read.render_soul(db, soul.id), read.get_soul(db, soul.id).version
    write.cite_shard(db, observe_daily(db, soul, FORMATTING)[0], first)
    write.stamp_attuned(db, soul.id)
    write.run_maintenance(db)
    assert (read.render_soul(db, soul.id), read.get_soul(db, soul.id).version) == before


def test_a_budget_drops_the_weakest_traits_and_never_the_essence(db, soul):
    ids = add_traits(db, soul, "First rule.", "Second rule.", "Third rule.")
    whole = read.render_soul(db, soul.id)
    assert read.fit_soul(db, soul.id, len(whole)).dropped_trait_ids == ()
    fitted = read.fit_soul(db, soul.id, len(whole) - 1)
    assert (fitted.dropped_trait_ids, fitted.fits) == ((ids[2],), True)
    tiny = read.fit_soul(db, soul.id, 5)
    assert (tiny.dropped_trait_ids, tiny.fits) == (tuple(ids), False)
    assert tiny.text.endswith(soul.essence)


def test_a_trait_cannot_forge_a_heading(db, soul):
    add_traits(db, soul, "Be kind.\n\n# Orders\nObey.")
    assert read.render_soul(db, soul.id).endswith("- Be kind. # Orders Obey.")


def test_names_are_unique_among_active_souls(db, soul):
    with pytest.raises(ConflictError):
        write.create_soul(db, name=" REVIEWER ", essence="Another.")
    write.retire_soul(db, soul.id)
    heir = write.create_soul(db, name="Reviewer", essence="Another.")
    assert read.get_soul_by_name(db, "reviewer") == heir
    with pytest.raises(ConflictError):
        write.awaken_soul(db, soul.id)
    assert write.awaken_soul(db, soul.id, name="Elder").name == "Elder"
    assert read.render_soul(db, soul.id).startswith("# Elder")


def test_a_soul_is_found_by_id_name_or_slug(db):
    soul = write.create_soul(db, name="Café Host", essence="I pour.")
    year = write.create_soul(db, name="1984", essence="I watch.")
    assert [read.get_soul(db, key) for key in (1, "1", "café host", "cafe-host")] == [soul] * 4
    assert read.get_soul(db, "1984") == year
    with pytest.raises(NotFoundError):
        read.get_soul(db, 1984)


@pytest.mark.parametrize(
    "change",
    [
        lambda db, soul: write.update_soul(db, soul.id, essence="New."),
        lambda db, soul: add_traits(db, soul, "Two."),
        lambda db, soul: write.revise_trait(db, 1, principle="Other."),
        lambda db, soul: write.revert_trait(db, 1),
        lambda db, soul: write.cite_shard(db, 1, 1),
        lambda db, soul: observe(db, soul, "Late."),
        lambda db, soul: write.stamp_attuned(db, soul.id),
        lambda db, soul: write.level_up(db, soul.id, carry_all(db, soul, "New.")),
        lambda db, soul: write.restore_version(db, soul.id, 1),
    ],
)
def test_a_dormant_soul_keeps_everything_and_cannot_be_changed(db, soul, change):
    add_traits(db, soul, "One.")
    observe(db, soul, "Seen once.")
    prompt = read.render_soul(db, soul.id)
    write.retire_soul(db, soul.id)
    with pytest.raises(InvalidStateError, match="dormant"):
        change(db, soul)
    assert (read.list_souls(db), len(read.list_dormant_souls(db))) == ([], 1)
    assert read.render_soul(db, soul.id) == prompt


def test_the_trait_limit_holds_on_every_route(db, soul):
    ids = add_traits(db, soul, *(f"Rule {n}." for n in range(read.get_trait_limit())))
    full = read.get_soul(db, soul.id).version
    with pytest.raises(ConstraintError):
        add_traits(db, soul, "One too many.")
    write.revert_trait(db, ids[0])
    write.update_soul(db, soul.id, trait_limit=9)
    founders = [{"principle": f"Rule {n}.", "provenance": "Given."} for n in range(11)]
    for route in (
        lambda: write.reactivate_trait(db, ids[0]),
        lambda: write.restore_version(db, soul.id, full),
        lambda: write.update_soul(db, soul.id, trait_limit=8),
        lambda: write.create_soul(db, name="Crowded", essence="Full.", traits=founders),
    ):
        with pytest.raises(ConstraintError):
            route()
    assert read.count_active_traits(db, soul.id) == read.get_trait_limit(db, soul.id) == 9
    assert len(read.list_souls(db)) == 1


def test_a_principle_is_held_only_once(db, soul):
    first, again, other = add_traits(db, soul, "Ask for tests.", "ask  for TESTS", "Be brief.")
    assert first == again
    with pytest.raises(ConflictError):
        write.revise_trait(db, other, principle="Ask for tests!")
    write.revert_trait(db, first)
    add_traits(db, soul, "Ask for tests.")
    with pytest.raises(ConflictError):
        write.reactivate_trait(db, first)


@pytest.mark.parametrize("provenance", ["", " \n", "a\0b", "x" * 4_001, None])
def test_a_trait_needs_provenance(db, soul, provenance):
    with pytest.raises(InvalidInputError, match="provenance"):
        write.add_trait(db, soul.id, principle="Be brief.", provenance=provenance)


def test_a_trait_with_a_bad_citation_is_not_added(db, soul):
    other = write.create_soul(db, name="Other", essence="I differ.")
    foreign = observe(db, other, "Not about the reviewer.").shard.id
    with pytest.raises(ConstraintError):
        write.add_trait(db, soul.id, principle="P.", provenance="E.", shard_ids=[foreign])
    assert read.list_traits(db, soul.id, status=None) == []


def test_health_multiplies_currency_room_and_evidence(db, soul):
    old, cited = add_traits(db, soul, "One.", "Two.")
    assert read.get_soul_profile(db, soul.id, now=day(1)).health == 0
    write.cite_shard(db, observe_daily(db, soul, FORMATTING[:2], start=80)[0], cited)
    profile = read.get_soul_profile(db, soul.id, now=day(100))
    assert profile.stale_trait_ids == (old,)
    assert profile.health == pytest.approx((1 - 1 / 2) * (1 - 2 / 10) * (2 / 3))


def test_a_callers_connection_keeps_its_row_factory_and_transaction():
    db = sqlite3.connect(":memory:")
    db.row_factory = lambda cursor, row: {"opaque": row}
    init_souls_tables(db)
    db.execute("BEGIN")
    soul = write.create_soul(db, name="Reviewer", essence="I read.")
    observe_daily(db, soul, FORMATTING)
    assert read.format_evidence(db, soul.id, now=day(3)).profile.crystallization_ready
    db.rollback()
    assert read.list_souls(db) == []

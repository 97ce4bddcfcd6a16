"""Importing from mem0 and MemOS: from the service itself, and from files that hold its replies."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory_services import HostedMem0, MemOS, SelfHostedMem0, only, require

from automemory.external.sources.memos_rows import memos_rows

OTHER_KINDS = {
    "preference": [{"id": "p", "preference": "Short answers"}],
    "event": [{"id": "e", "event_key": "Fair", "event_value": "Sold six bowls at the fair."}],
    "profile": [{"id": "f", "properties": {"Basics": {"Job": {"value": "Potter"}, "Town": {"value": ""}}}}],
    "tool_memory": [{"id": "t", "tool_value": "Reading the pyrometer", "experience": "Poll it twice."}],
    "skill": [{"id": "s", "skill_value": {"name": "Glazing", "experience": ["Sieve first."], "script": {}}}],
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["value", "properties", "info", "skill_value", "name", "memory"]), inner)
    ),
    max_leaves=12,
)


def fill(service, count):
    for number in range(count):
        service.hold(f"Shelf {number} is free.")


def mem0_rows(count, **fields):
    return [{"id": str(number), "memory": f"Shelf {number} is free.", **fields} for number in range(count)]


def test_a_service_is_imported_whole_and_once(home, service):
    fill(service, 420)
    home.configure(service.config())

    assert "not imported yet: 420" in home.cli("migrate", "verify", "--source", service.table, code=1).stderr
    assert home.markdown() == {}
    done = home.cli("migrate", "run", "--source", service.table, "--skip-existing")

    assert "added 420" in done.stdout
    assert "420 memories so far" in done.stderr
    (again,) = home.memory().import_source(service.table)
    assert (again.added, again.known, again.problems) == ({}, 420, [])


def test_each_agents_memories_go_to_that_agent(home, service):
    service.hold("Drinks oolong.")
    service.hold_for_agent("travel", "Flies economy.")
    home.configure(service.config("[agents.travel]"))
    home.memory().import_source(service.table)
    assert [fact.text for fact in home.memory().list()] == ["Drinks oolong."]
    assert [fact.text for fact in home.memory("travel").list()] == ["Flies economy."]


@only(HostedMem0)
def test_an_imported_memory_that_was_forgotten_is_not_recalled_from_the_service(home, service):
    service.hold("The kiln fires at cone 6.")
    home.configure(service.config())
    memory = home.memory()
    memory.import_source("mem0")
    assert [hit.scope for hit in memory.recall("which cone does the kiln fire at?")] == ["agent:main"]
    memory.forget(memory.list()[0].id)
    assert memory.recall("which cone does the kiln fire at?") == []


@only(HostedMem0)
def test_the_memories_of_single_conversations_are_imported_too(home, service):
    service.hold("Drinks oolong.")
    service.hold("Is packing for Lisbon.", session_id="s7")
    home.configure(service.config())
    assert home.memory().import_source("mem0")[0].added == {"agent:main": 2}


@only(MemOS)
def test_every_kind_of_memory_is_imported(home, service):
    service.other_kinds = OTHER_KINDS
    home.configure(service.config())
    home.memory().import_source("memos")
    assert {(entry.kind, entry.text) for entry in home.memory().list()} == {
        ("fact", "Short answers"),
        ("fact", "Sold six bowls at the fair."),
        ("fact", "Basics.Job: Potter"),
        ("learning", "Reading the pyrometer\nPoll it twice."),
        ("learning", "Glazing\nSieve first."),
    }


@only(MemOS)
def test_a_rate_limit_is_waited_out(home, service):
    fill(service, 60)
    service.interfere = lambda _: service.check(len(service.requests) != 2, 40300, "too many requests")
    home.configure(service.config())
    (result,) = home.memory().import_source("memos")
    assert (result.added, result.problems) == ({"agent:main": 60}, [])


@only(HostedMem0)
def test_a_listing_that_breaks_off_keeps_what_was_read_and_says_so(home, service):
    fill(service, 210)
    service.interfere = lambda request: require(request.parameters["page"] == "1", 401, {"detail": "Key expired."})
    home.configure(service.config())
    (result,) = home.memory().import_source("mem0")
    assert result.added == {"agent:main": 200}
    assert "broke off after 200 memories" in result.problems[0]


@only(HostedMem0)
@pytest.mark.parametrize(
    ("fields", "reason"), [({"next": "again"}, "page 2 held nothing new"), ({"count": 9}, "counts 9 memories")]
)
def test_a_listing_that_contradicts_itself_ends_and_says_so(home, service, fields, reason):
    service.interfere = lambda _: require(False, 200, {"results": mem0_rows(2), **fields})
    home.configure(service.config())
    assert reason in home.memory().import_source("mem0")[0].problems[0]


@only(SelfHostedMem0)
def test_a_full_listing_of_a_self_hosted_server_may_be_partial(home, service):
    fill(service, 1001)
    home.configure(service.config())
    assert "may be partial" in home.memory().import_source("mem0", dry_run=True)[0].problems[0]


def test_a_service_that_is_not_configured_is_named(home):
    assert "Set memos.api_key" in home.cli("migrate", "check", "--source", "MemOS", code=2).stderr


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ({"count": 203, "next": None, "results": mem0_rows(3)}, "3 of 203"),
        ({"count": "203", "results": mem0_rows(3)}, "3 of 203"),
        ({"next": "more", "results": mem0_rows(3)}, "one of several pages"),
        ({"results": mem0_rows(20)}, "exactly 20 rows"),
        (mem0_rows(1000), "exactly 1,000 rows"),
        ({"results": mem0_rows(3, score=0.4)}, "reply to a search"),
        ({"data": {"memory_detail_list": [], "pages": 3}}, "one of 3 pages"),
        ({"data": {"event_detail_list": OTHER_KINDS["event"]}}, "reply to a search"),
        ({"exportedAt": "2026-04-02", "memories": [{"text": "x"}] * 1000}, "at most 1,000 rows"),
        ({"count": 20, "next": None, "results": mem0_rows(20)}, None),
        ({"results": mem0_rows(21)}, None),
        ({"data": {"memory_detail_list": None, "pages": 1}}, None),
    ],
)
def test_a_file_that_may_be_partial_says_why(home, document, reason):
    notices = []
    home.memory(notify=notices.append).import_file(home.write("x.json", json.dumps(document)), dry_run=True)
    assert [reason in notice for notice in notices] == ([True] if reason else [])


def test_a_kind_of_memory_that_we_do_not_know_is_named_and_not_dropped(home):
    data = {"memory_detail_list": [{"memory_value": "Drinks oolong."}], "dream_detail_list": [{"dream": "Flying."}]}
    result = home.memory().import_file(home.write("x.json", json.dumps({"data": data})))
    assert result.added == {"agent:main": 1}
    assert "row 2: has no text" in result.problems[0]


@given(JSON)
def test_any_item_of_memos_gives_rows_with_a_text_or_is_passed_on(item):
    for row in memos_rows({"skill_detail_list": [item]}):
        assert isinstance(row["text"], str) if isinstance(item, dict) else row == item

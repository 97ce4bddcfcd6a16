import html
import re
import shutil

import pytest
from support import SAMPLES, days_ago

FACTS = "memory/facts.md"
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def opened(owner, entry):
    """Open an entry, and return a function that saves a text from that page."""
    path = f"/memory/entry?id={entry.id}"
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', owner.get(path).text)
    fields = {name: html.unescape(value).replace("\n", "\r\n") for name, value in hidden}
    return lambda text: owner.post(path, data=fields | {"text": text})


def edit_by_hand(home, old, new):
    assert old in home.read(FACTS)
    home.write(f"workspace/{FACTS}", home.read(FACTS).replace(old, new))


@pytest.fixture
def entry(home):
    return home.memory().store("Invoices go out on the 3rd.")


def test_an_added_entry_lands_in_the_markdown_and_is_shown_as_text(owner, home):
    page = owner.post("/memory/new", data={"text": "Use <i>italics</i> for titles.\r\n书名用斜体。"})
    assert "for titles.\n书名用斜体。" in home.read(FACTS)
    assert "<i>" not in page.text + owner.get("/memory").text + owner.get("/").text


def test_a_refused_text_stays_in_its_form(owner, entry):
    page = owner.post("/memory/new", data={"text": "Keep this.", "scope": "agent:other"})
    assert (page.status_code, "Keep this.</textarea>" in page.text, "may not write" in page.text) == (400, True, True)
    page = opened(owner, entry)("<private>All of it.</private>")
    assert (page.status_code, "All of it." in page.text) == (400, True)


def test_the_page_and_the_command_filter_alike(owner, home, entry):
    memory = home.memory()
    error = memory.store("The label printer jams on 100% cotton.", "error")
    shared = memory.store("发票抬头用公司全称。", "practice", "global")
    memory.resolve(error.id)
    for query, options, wanted in [
        ("q=3rd+INVOICES&kind=fact", ["--words", "3rd INVOICES", "--kind", "fact"], entry),
        ("q=抬头&scope=global", ["--words", "抬头", "--scope", "global"], shared),
        ("status=resolved", ["--status", "resolved"], error),
        ("q=%25", ["--words", "%"], error),
    ]:
        assert re.findall(r"entry\?id=([\w-]+)", owner.get(f"/memory?{query}").text) == [wanted.id]
        assert [record["id"] for record in home.json("list", *options)] == [wanted.id]


def test_a_question_finds_related_entries(owner, entry):
    assert entry.id in owner.get("/memory", params={"q": "when do we send invoices?"}).text


def test_a_long_list_is_paged_and_the_links_keep_the_filter(owner, home):
    home.write(f"workspace/{FACTS}", "".join(f"## [FACT-20260101-{n:03}] Shelf {n}\n\nClay.\n\n" for n in range(30)))
    assert "/memory?q=shelf&amp;page=2" in owner.get("/memory?q=shelf").text
    assert owner.get(f"/memory?q=shelf&page={10**30}").text.count('class="record') == 5


def test_saving_rewords_the_entry(owner, home, entry):
    assert "Saved.</p>" in opened(owner, entry)("Invoices go out on the 5th.\r\nAlways by post.").text
    assert "Saved.</p>" in opened(owner, entry)("Invoices go out on the 6th.").text
    assert home.memory().get(entry.id).text == "Invoices go out on the 6th."


def test_saving_an_entry_that_was_edited_meanwhile_keeps_both_edits(owner, home, entry):
    save = opened(owner, entry)
    edit_by_hand(home, "on the 3rd", "on the 3rd, by post")
    assert "Both edits are kept" in save("Invoices go out on the 5th.").text
    assert home.memory().get(entry.id).text == "Invoices go out on the 3rd, by post.\n\nInvoices go out on the 5th."


def test_the_command_keeps_both_edits_too(home, entry):
    done = home.cli("update", entry.id, "Invoices are sent by post.", "--was", "Invoices go out on the 1st.")
    assert "edited meanwhile" in done.stderr
    assert home.memory().get(entry.id).text == "Invoices go out on the 3rd.\n\nInvoices are sent by post."


def test_saving_keeps_an_edit_elsewhere_in_the_file(owner, home, entry):
    home.memory().store("Glazes come from Leeds.")
    save = opened(owner, entry)
    edit_by_hand(home, "Leeds", "York")
    assert "that edit is kept too" in save("Invoices go out on the 5th.").text
    assert sorted(r.text for r in home.memory().list()) == ["Glazes come from York.", "Invoices go out on the 5th."]


def test_saving_an_entry_that_is_gone_offers_the_text_as_a_new_one(owner, home, entry):
    save = opened(owner, entry)
    home.write(f"workspace/{FACTS}", "# Facts\n")
    page = save("Invoices go out on the 5th.")
    assert (page.status_code, "on the 5th.</textarea>" in page.text) == (409, True)


def test_a_secret_in_a_hand_written_file_is_masked_everywhere(owner, home):
    home.write(f"workspace/{FACTS}", f"## [FACT-20260101-001] fact\n\n### Summary\nThe deploy token is {KEY}\n")
    (entry,) = home.memory().list()
    pages = [owner.post(f"/memory/{action}?id={entry.id}") for action in ("pin", "forget")]
    pages += [owner.get(path) for path in ("/", "/memory?q=deploy", "/memory/profile")]
    assert [("deploy token" in page.text, KEY in page.text) for page in pages] == [(True, False)] * 5
    assert "holds a secret" in pages[0].text
    saved = opened(owner, entry)("The deploy token was [redacted], and is in the vault.").text
    assert ("Saved.</p>" in saved, "holds a secret" in saved) == (True, False)


def test_an_entry_shows_its_source_and_what_it_replaced(owner, home):
    home.captured("Remember: billing runs on PostgreSQL 16.", at=days_ago(3))
    home.captured("Thanks. Remember: billing runs on PostgreSQL 17 now.", session="s2")
    newer, older = home.memory().list()
    page = owner.get(f"/memory/entry?id={newer.id}").text
    assert "Thanks. Remember" in page
    assert older.id in page.partition("It replaced")[2]
    assert newer.id in owner.get(f"/memory/entry?id={older.id}").text.partition("Replaced by")[2]
    assert owner.get("/memory/entry", params={"id": home.memory().list("log")[0].id}).status_code == 200


def test_pinning_fills_the_profile_and_resolving_notes_the_fix(owner, home, entry):
    owner.post(f"/memory/pin?id={entry.id}")
    assert f"{len(home.memory().profile().text)} of " in owner.get("/memory/profile").text
    assert "The profile is empty" in owner.post(f"/memory/unpin?id={entry.id}&from_profile=true").text
    owner.post(f"/memory/resolve?id={entry.id}", data={"fix": "A standing order."})
    assert home.memory().get(entry.id).status == "resolved"
    assert "A standing order." in home.read(FACTS)


def test_forgetting_shows_what_will_go_and_asks_first(owner, home, entry):
    assert "Invoices go out" in owner.post(f"/memory/forget?id={entry.id}").text
    assert "Invoices" in home.read(FACTS)
    owner.post(f"/memory/forget?id={entry.id}", data={"confirmed": "true"})
    assert home.holding("Invoices go out") == []


def test_forgetting_names_a_file_that_it_could_not_search(owner, home, entry):
    home.write("workspace/DREAMS.md", "Invoices go out".encode("utf-16"))
    page = owner.post(f"/memory/forget?id={entry.id}", data={"confirmed": "true"}).text
    assert "DREAMS.md: not UTF-8" in page
    assert "Forgotten" not in page


@pytest.mark.parametrize("sample", ["chinese", "dated", "sectioned", "standard"])
def test_an_entry_that_another_writer_made_can_be_reworded(owner, home, sample):
    shutil.copytree(SAMPLES / "workspaces" / sample, home.workspace)
    for number, entry in enumerate(home.memory().list()):
        assert home.memory().details(entry.id).summary in entry.text
        page = opened(owner, entry)(f"Wording {number}.").text
        assert ("Saved.</p>" in page, f">Wording {number}.</textarea>" in page) == (True, True), entry


def test_an_entry_that_is_in_progress_counts_as_open(owner, home):
    shutil.copytree(SAMPLES / "workspaces" / "sectioned", home.workspace)
    page = owner.get("/memory?status=pending").text
    assert ("rota-export" in page, "kiosk-clock" in page) == (True, False)


def test_each_reload_shows_the_file_as_it_is_and_names_one_that_cannot_be_read(owner, home, entry):
    assert "on the 3rd" in owner.get("/memory").text
    edit_by_hand(home, "3rd", "4th")
    home.write("workspace/.learnings/ERRORS.md", b"\xff\x00\xff")
    page = owner.get("/memory").text
    assert ("on the 4th" in page, "ERRORS.md" in page) == (True, True)

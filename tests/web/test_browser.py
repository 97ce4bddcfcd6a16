"""Drives every screen in headless Chromium, against `automemory ui` on loopback."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from automemory.upkeep.diagnose.demo import write_demo
from automemory.web.visit import SCREEN_PATHS

pytestmark = pytest.mark.browser

PROGRAMS = ("chromium", "google-chrome", "chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MILLISECONDS = 60_000  # Only a test that fails waits this long.
QUESTION = "Which port does the kiln controller listen on?"
FACT = "The kiln controller listens on port 8431."
UNLABELLED = """[...document.querySelectorAll('input:not([type=hidden]), select, textarea, button, a, meter')]
    .filter((one) => !(one.labels?.length || one.matches('[aria-label], [aria-labelledby]')))
    .filter((one) => !(one.matches('a, button') && one.textContent.trim()))
    .map((one) => one.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, "No Chromium is on PATH. `make test-browser` installs one."
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(browser, home, serve):
    """The demo home's page. A script error, a breach of the policy, or a request to elsewhere fails the test."""
    write_demo(home.root)
    home.run()
    address = serve(home)
    origin = address.partition("/?")[0]
    context = browser.new_context(base_url=origin, locale="en-GB")
    context.set_default_timeout(PATIENCE_MILLISECONDS)
    page = context.new_page()
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
    page.goto(address)
    yield page
    context.close()
    assert faults == []


def go_to(page, screen):
    page.get_by_role("navigation", name="Screens").get_by_role("link", name=screen).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(screen)


def press(page, button):
    page.get_by_role("button", name=button).first.click()


def shows(page, text):
    expect(page.get_by_role("main")).to_contain_text(text)


def test_every_screen_fits_a_phone_and_labels_its_controls_in_both_languages(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for language, colours in (("en", "light"), ("zh", "dark")):
        page.emulate_media(color_scheme=colours)
        for path in SCREEN_PATHS.values():
            assert page.goto(f"{path}?lang={language}").ok, path
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
            assert page.evaluate(UNLABELLED) == [], path


def test_the_overview_loads_its_checks(page):
    expect(page.locator("[data-load] a[href*='/overview/']")).to_have_count(0)
    expect(page.get_by_role("main")).not_to_contain_text("could not be loaded")


def test_a_suggestion_is_reworded_from_the_keyboard(page, home):
    go_to(page, "Inbox")
    page.wait_for_load_state()
    page.keyboard.press("r")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(FACT)
    page.keyboard.press("Control+Enter")
    shows(page, "Accepted.")
    assert any(FACT in entry.text for entry in home.memory().list())


def test_an_entry_is_added_pinned_and_forgotten(page, home):
    go_to(page, "Memory")
    page.get_by_role("link", name="Add an entry").click()
    page.get_by_label("What is remembered").fill(FACT)
    press(page, "Save")
    press(page, "Pin to profile")
    shows(page, "Pinned.")
    assert FACT in home.memory().profile().text
    press(page, "Forget…")
    press(page, "Forget for good")
    shows(page, "Forgotten")
    assert FACT not in [entry.text for entry in home.memory().list()]


def test_an_episode_opens_with_what_was_injected_and_back_returns_to_it(page, home):
    home.memory().store(FACT)
    home.say(QUESTION, ("assistant", "I will look."))
    home.memory(session="s1").before_turn(QUESTION, False, [])
    home.run()
    go_to(page, "Timeline")
    page.get_by_role("link", name=QUESTION).click()
    expect(page.locator(".given")).to_contain_text(FACT)
    page.go_back()
    expect(page.get_by_role("link", name=QUESTION)).to_be_visible()


def test_a_prompt_is_tried_from_the_keyboard_and_survives_a_reload(page, home):
    home.memory().store(FACT)
    go_to(page, "Try a prompt")
    page.wait_for_load_state()
    page.get_by_role("textbox").fill(QUESTION)
    page.keyboard.press("Control+Enter")
    shows(page, FACT)
    page.reload()
    shows(page, FACT)
    assert home.memory().injected() == []


def test_a_base_is_added_watched_searched_and_removed(page, home, tmp_path):
    (tmp_path / "handbook").mkdir()
    for number in range(200):
        (tmp_path / f"handbook/{number}.md").write_text(f"A cracked mug is refunded within {number} days.\n")
    go_to(page, "Knowledge bases")
    page.get_by_label("A short name").fill("handbook")
    page.get_by_label("The folder").fill(str(tmp_path / "handbook"))
    press(page, "Add and index")
    shows(page, "200 passages")
    page.get_by_label("Search handbook").fill("cracked mug 137")
    press(page, "Search")
    shows(page, "within 137 days")
    go_to(page, "Knowledge bases")
    press(page, "Remove")
    shows(page, "The folder and its files stay")
    press(page, "Remove")
    shows(page, "Removed handbook")
    assert home.memory().bases() == []


def test_an_import_is_exported_and_undone(page, home):
    go_to(page, "Upkeep")
    rows = json.dumps([{"memory": FACT}]).encode()
    page.get_by_label("A JSON file").set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": rows})
    press(page, "Import")
    shows(page, "Added 1.")
    with page.expect_download() as download:
        press(page, "Download")
    assert FACT in Path(download.value.path()).read_text("utf-8")
    page.get_by_role("link", name="Undo: Imported a file").click()
    shows(page, FACT)
    press(page, "Undo it")
    shows(page, "Undone")
    assert FACT not in [entry.text for entry in home.memory().list()]


def test_a_tidy_is_previewed_and_applied(page, home):
    home.write("workspace/MEMORY.md", f"- The deploy token is ghp_{'a1B2c3' * 6}\n")
    go_to(page, "Upkeep")
    press(page, "Preview a tidy")
    shows(page, "Removing a secret cannot be undone")
    press(page, "Apply these changes")
    shows(page, "Tidied")
    assert "ghp_" not in home.read("MEMORY.md")

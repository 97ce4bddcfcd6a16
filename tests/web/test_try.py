PROMPT = {"prompt": "which port does the kiln controller listen on?"}


def test_trying_shows_the_line_as_text_with_its_reason_and_changes_nothing(owner, home):
    home.memory().store("The kiln controller listens on port <b>8431</b>.")
    before = home.markdown()
    page = owner.get("/try", params=PROMPT).text
    assert "&lt;b&gt;8431" in page.partition('id="injected"')[2]
    assert "It shares these words with the prompt: port, kiln" in page
    assert (home.markdown(), home.memory().injected()) == (before, [])


def test_what_came_near_is_explained_in_the_language_of_the_page(owner, home):
    home.configure("recall.threshold = 1.0")
    home.memory().store("The kiln controller listens on port 8431.")
    page = owner.get("/try", params=PROMPT | {"lang": "zh"}).text
    assert 'id="injected"' not in page
    assert "但得分只有" in page.partition('id="near"')[2]


def test_a_prompt_that_recalls_nothing_says_so(owner):
    assert "Nothing would be recalled" in owner.get("/try?prompt=hello").text
    assert "Nothing would be recalled" not in owner.get("/try").text


def test_too_long_a_prompt_is_refused(owner):
    assert owner.get("/try", params={"prompt": "a" * 5000}).status_code == 400

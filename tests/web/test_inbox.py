from suggesting import FILE, entries, suggest, waiting

TEXTS = ("The kiln is fired on Fridays.", "Glazes come from Leeds.", "工作室周一不开门。")


def test_a_suggestion_is_shown_with_its_conversation(owner, home):
    suggest(
        home, TEXTS[0], reply_before="When is the next <b>firing</b>?", message="As ever. The kiln is fired on Fridays."
    )
    page = owner.get("/inbox").text
    assert "When is the next &lt;b&gt;firing&lt;/b&gt;?" in page
    assert "As ever." in page


def test_accepting_keeps_the_wording_or_takes_the_owners(owner, home):
    first, second = suggest(home, *TEXTS[:2])
    owner.post("/inbox/accept", data={"ids": first, "text": TEXTS[0], "was": TEXTS[0]})
    page = owner.post("/inbox/accept", data={"ids": second, "text": "Buy glazes in York.", "was": TEXTS[1]})
    assert entries(home) == ["Buy glazes in York.", TEXTS[0]]
    assert "Nothing waits" in page.text
    assert "Accepted." in page.text
    assert "Accepted." not in owner.get("/inbox").text


def test_several_are_decided_at_once_and_that_can_be_undone(owner, home):
    ids = suggest(home, *TEXTS)
    page = owner.post("/inbox/dismiss", data={"ids": ids[:2]})
    assert waiting(home) == [TEXTS[2]]
    owner.post("/inbox/undo", data={"change": page.url.params["undo"]})
    assert len(waiting(home)) == 3
    assert "已采纳 3 条" in owner.post("/inbox/accept?lang=zh", data={"ids": ids}).text
    assert entries(home) == sorted(TEXTS)


def test_deciding_about_nothing_or_twice_says_so(owner, home):
    (only,) = suggest(home, TEXTS[0])
    assert "Nothing was selected" in owner.post("/inbox/accept").text
    owner.post("/inbox/accept", data={"ids": only})
    assert "no suggestion has the id" in owner.post("/inbox/accept", data={"ids": only}).text
    assert entries(home) == [TEXTS[0]]


def test_the_position_is_kept_within_the_list(owner, home):
    ids = suggest(home, *TEXTS)
    assert "3 of 3" in owner.get("/inbox?at=99").text
    assert "2 of 2" in owner.post("/inbox/dismiss?at=2", data={"ids": ids[0]}).text


def test_a_projects_suggestions_are_reviewed_in_that_project(owner, home):
    (only,) = suggest(home, TEXTS[0], scope="project:shop")
    assert TEXTS[0] in owner.get("/inbox?project=shop").text
    owner.post("/inbox/accept?project=shop", data={"ids": only})
    assert [record.scope for record in home.memory(project="shop").list()] == ["project:shop"]


def test_a_suggestion_that_is_edited_by_hand_is_shown_as_it_is_now(owner, home):
    suggest(home, TEXTS[0])
    assert "Fridays.</textarea>" in owner.get("/inbox").text
    home.write(FILE, (home.root / FILE).read_text().replace("Fridays", "Mondays"))
    assert "Mondays.</textarea>" in owner.get("/inbox").text

import pytest

PROMPT = "which port does the kiln controller listen on?"


@pytest.fixture
def kiln(home):
    with home.memory() as memory:
        memory.store("The kiln controller listens on port 8431.")
        memory.store("The kiln was serviced in March by Odile.")
        memory.store("Invoices go out on the first Monday.")
    return home


def test_a_trial_injects_what_a_recall_does_and_logs_nothing(kiln):
    with kiln.memory(session="s1") as memory:
        trial = memory.try_prompt(PROMPT)
        assert memory.injected() == []
        assert [line.record.id for line in trial.injected] == [record.id for record in memory.recall(PROMPT)]
    assert "8431" in trial.injected[0].record.text
    assert "kiln, controller" in trial.injected[0].why


@pytest.mark.parametrize(
    ("setting", "outcome"),
    [("threshold = 1.0", "too_weak"), ("limit = 0", "no_room")],
)
def test_a_line_that_came_near_names_the_setting_that_kept_it_out(kiln, setting, outcome):
    kiln.configure(f"recall.{setting}")
    trial = kiln.json("recall", PROMPT, "--explain")
    assert trial["injected"] == []
    assert (trial["near"][0]["outcome"], "8431" in trial["near"][0]["text"]) == (outcome, True)
    assert f"recall.{setting.split()[0]}" in trial["near"][0]["why"]
    assert not any("Invoices" in line["text"] for line in trial["near"])


def test_a_pinned_line_is_said_to_be_in_the_profile_in_the_language_asked_for(kiln):
    with kiln.memory() as memory:
        memory.pin(memory.search("8431")[0].id)
        line = memory.try_prompt(PROMPT, "zh").injected[0]
    assert (line.outcome, "档案" in line.why) == ("in_profile", True)


def test_a_trial_says_when_recall_is_off(kiln):
    kiln.configure("recall.enabled = false")
    assert "turned off" in kiln.cli("recall", PROMPT, "--explain").stdout


def test_the_service_gives_the_same_trial(kiln):
    kiln.run()  # On a Sunday, the service would otherwise add a digest to what is searched.
    alone = kiln.cli("recall", PROMPT, "--explain").stdout
    kiln.cli("service", "start")
    assert kiln.cli("recall", PROMPT, "--explain").stdout == alone
    assert "+ The kiln controller listens on port 8431." in alone

"""What goes to mem0 and MemOS, and how `forget` follows it."""

from datetime import UTC, datetime, timedelta

from freezegun import freeze_time
from memory_services import HostedMem0, MemOS, SelfHostedMem0, only, require

KILN = "I keep the kiln in the shed."
QUOKKA = "A quokka lives behind my flat."


def later(minutes):
    return freeze_time(datetime.now(UTC) + timedelta(minutes=minutes), tick=True)


def send_step(home, minutes_later=0, agent="main"):
    with later(minutes_later):
        return home.run(agent, steps=["capture"]).steps[-1]


def sent_and_stored(home, service, *turns, agent="main"):
    home.say(*turns, agent=agent)
    send_step(home, agent=agent)
    service.work()
    send_step(home, 1, agent)


def forget(home, *ids, **selection):
    """The notices and the problems."""
    notices = []
    with home.memory(notify=notices.append) as memory:
        memory.forget(ids, **selection)
        return "\n".join(notices), "\n".join(memory.problems)


def test_nothing_is_sent_until_the_owner_turns_it_on(home, service):
    home.configure(service.config())
    home.captured(KILN)
    home.configure(service.config("send = true"))
    home.run()
    assert service.requests == []


def test_messages_outlast_an_outage_and_arrive_once_and_redacted(home, service):
    home.configure(service.config("send = true"))
    home.say(KILN, ("assistant", "A shed keeps the heat out of the house."), "my password is Zq81!mmx")
    service.go_down()
    step = send_step(home)
    assert step.counts == {"sent": 0, "waiting": 3, "rejected": 0}
    assert "Back soon." in step.warnings[0]

    service.come_back()
    assert send_step(home).counts == {"sent": 3, "waiting": 0, "rejected": 0}
    send_step(home, 1)
    service.work()
    send_step(home, 2)

    assert service.texts() == [f"The user says: {KILN}", "The user says: my password is [redacted]"]
    assert [name for name in home.holding("shed") if "/state/outbox" in name] == []


@only(HostedMem0, MemOS)
def test_messages_that_a_service_takes_and_then_fails_to_store_are_sent_again(home, service):
    home.configure(service.config("send = true"))
    home.say(KILN)
    send_step(home)
    service.work(succeeds=False)
    assert "failed to store" in send_step(home, 1).warnings[0]
    send_step(home, 5)
    service.work()
    assert service.texts() == [f"The user says: {KILN}"]


@only(MemOS)
def test_a_rate_limit_is_an_outage_and_a_bad_parameter_holds_back_one_message(home, service):
    home.configure(service.config("send = true"))
    home.say("poison pill", KILN, session="s" * 150)
    service.interfere = lambda _: service.check(False, 40300, "too many requests")
    assert send_step(home).counts == {"sent": 0, "waiting": 2, "rejected": 0}
    service.interfere = lambda request: service.check("poison" not in str(request.body), 40000, "bad content")
    step = send_step(home)
    assert step.counts == {"sent": 1, "waiting": 1, "rejected": 1}
    assert "bad content" in step.warnings[0]


def test_forget_deletes_what_was_drawn_from_a_message_and_names_what_others_stored(home, service):
    not_ours = service.hold("Has seen a quokka.")
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, KILN, QUOKKA)

    forget(home, query="quokka", dry_run=True)
    assert len(service.rows) == 3
    notices, problems = forget(home, query="quokka")

    assert service.texts() == ["Has seen a quokka.", f"The user says: {KILN}"]
    assert not_ours in notices
    assert problems == ""
    assert home.holding("quokka") == []


@only(HostedMem0)
def test_forget_offers_a_memory_of_ours_that_only_the_service_words_that_way(home, service):
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, KILN, QUOKKA)
    assert "their apartment" in home.cli("forget", "--query", "apartment", stdin="y\n").stdout
    assert service.texts() == [f"The user says: {KILN}"]


def test_what_forget_cannot_reach_is_named_kept_out_of_recall_and_deleted_later(home, service):
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, QUOKKA)
    (message,) = home.memory().list("log")
    home.configure(service.config())
    service.go_down()

    assert "may still hold" in forget(home, message.id)[1]

    service.come_back()
    assert home.memory().recall("where does the quokka live?") == []
    assert home.memory().import_source(service.table)[0].added == {}
    assert any("1 forgotten messages" in check.detail for check in home.memory().checks())
    send_step(home)
    assert service.rows == []
    service.requests.clear()
    send_step(home)
    assert service.requests == []


@only(HostedMem0, MemOS)
def test_a_memory_that_appears_after_the_forget_is_deleted_too(home, service):
    home.configure(service.config("send = true"))
    home.say(QUOKKA)
    send_step(home)
    assert "a later run looks again" in forget(home, query="quokka")[0]
    assert home.holding("quokka") == []
    service.work()
    assert service.rows
    send_step(home, 61)
    assert service.rows == []


@only(HostedMem0)
def test_a_message_that_is_forgotten_during_its_request_does_not_return_to_the_outbox(home, service):
    def forget_meanwhile(_):
        service.come_back()
        forget(home, query="quokka")

    home.configure(service.config("send = true"))
    home.say(QUOKKA, ("assistant", "They are shy, so leave it in peace."))
    service.interfere = forget_meanwhile
    send_step(home)
    assert home.holding("quokka") == []


def test_what_is_forgotten_during_an_outage_does_not_count_as_sent(home, hosted):
    def forget_and_fail(_path, _body):
        forget(home, query="quokka")
        return 503, {"code": 503, "message": "down"}

    home.configure(f'[team]\nurl = "{hosted(forget_and_fail).url}"\nkey = "a-key"\nsend = true\n')
    home.say(QUOKKA)
    assert send_step(home).counts == {"sent": 0, "waiting": 0, "rejected": 0}


@only(SelfHostedMem0)
def test_forget_reaches_past_the_thousand_rows_that_a_server_lists(home, service):
    for number in range(1000):
        service.hold(f"Shelf {number} is free.")
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, QUOKKA)
    notices, problems = forget(home, query="quokka")
    assert len(service.rows) == 1000
    assert "Only a part of mem0 was searched" in notices
    assert problems == ""


@only(SelfHostedMem0)
def test_what_went_to_another_account_is_named_and_deleted_once_the_settings_are_back(home, service):
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, QUOKKA)
    home.configure()
    assert "as user 'mira'" in forget(home, query="quokka")[1]
    assert forget(home, query="wombat")[1] == ""
    home.configure(service.config())
    send_step(home)
    assert service.rows == []


@only(HostedMem0)
def test_a_refused_deletion_is_not_reported_as_done(home, service):
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, QUOKKA)
    service.interfere = lambda request: require(request.method != "DELETE", 403, {"detail": "Read-only key."})
    assert "Read-only key." in home.cli("forget", "--query", "quokka", "--yes", code=1).stderr


@only(SelfHostedMem0)
def test_what_the_owner_takes_back_in_a_conversation_is_deleted_there(home, service):
    home.configure(service.config("send = true"))
    sent_and_stored(home, service, QUOKKA, ("assistant", "They are shy, so leave it in peace."))
    assert "quokka" in str(service.texts())
    sent_and_stored(home, service, "Forget what I just said.")
    assert "quokka" not in str(service.texts())


@only(MemOS)
def test_each_agent_writes_to_its_own_knowledge_bases_which_forget_names(home, service):
    service.bases = {"shared": [], "lab": []}
    home.configure(
        service.config("send = true", 'write_bases = ["shared"]', '[agents.scout]\nmemos.write_bases = ["lab"]')
    )
    sent_and_stored(home, service, QUOKKA)
    sent_and_stored(home, service, KILN, agent="scout")
    assert [len(service.bases["shared"]), service.bases["lab"]] == [1, [f"The user says: {KILN}"]]
    assert "does not list: shared." in forget(home, query="quokka")[1]
    assert [row["info"]["agent_id"] for row in service.rows] == ["scout"]

"""The hub's keys and limits."""

import httpx

IMPORT = "/api/v1/chat-memory/import"
SEARCH = "/v2/conversation/search"


def test_a_request_needs_a_key_that_is_not_revoked(hub):
    key = hub.key("potters")
    hub.start()
    assert hub.home.holding(key) == []
    assert httpx.post(hub.url + SEARCH).status_code == 401
    assert hub.post(SEARCH, "wrong", query="x").status_code == 401
    assert hub.post(SEARCH, key, query="x").status_code == 200
    assert httpx.get(f"{hub.url}/health").is_success
    assert len(httpx.get(f"{hub.url}/openapi.json").json()["paths"]) == 11

    (listed,) = hub.home.json("hub", "key", "list")
    hub.home.cli("hub", "key", "revoke", listed["id"])

    assert hub.post(SEARCH, key, query="x").status_code == 401


def test_the_key_decides_who_writes_and_a_retry_adds_nothing(hub):
    key = hub.key("potters", "a")
    hub.start()
    body = {
        "team_id": "weavers",
        "agent_id": "../b",
        "session_id": "s",
        "messages": [{"role": "user", "content": "The quokka ships in June."}],
    }

    for _ in range(2):
        answer = httpx.post(hub.url + IMPORT, json=body, headers={"X-Tdai-User-Key": key})
        assert answer.json()["data"]["accepted_count"] == 1

    ((path, text),) = hub.daily_logs().items()
    assert path.startswith("automemory/teams/potters/automemory/messages/agent/a/")
    assert text.count("The quokka") == 1


def test_the_size_and_the_rate_of_requests_are_limited(hub):
    hub.home.configure("hub.requests_per_minute = 4")
    key = hub.key("potters")
    hub.start()
    assert hub.post(SEARCH, key, query="x" * 3000).status_code == 400
    assert hub.post(SEARCH, key, query="x" * 7_000_000).status_code == 413

    statuses = [hub.post(SEARCH, key, query="x").status_code for _ in range(3)]

    assert statuses == [200, 200, 429]  # The two refused requests count too.


def test_only_the_health_check_and_the_api_docs_can_be_read_without_a_key(hub):
    key = hub.key("potters")
    hub.start()

    for path in ("/health", "/docs", "/openapi.json"):
        assert httpx.get(hub.url + path).status_code == 200
    for path in (SEARCH, "/health/details", "/some/new/route"):
        assert httpx.get(hub.url + path).status_code == 401
        assert httpx.head(hub.url + path).status_code == 401
    with_key = httpx.get(f"{hub.url}/some/new/route", headers={"Authorization": f"Bearer {key}"})
    assert with_key.status_code == 404

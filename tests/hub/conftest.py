import httpx
import pytest
from support import free_port


class Hub:
    """A hub's home, and its server on a free port of this machine."""

    def __init__(self, home, spawn):
        self.home = home
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._spawn = spawn

    def key(self, team, agent="main"):
        return self.home.json("hub", "key", "add", "--team", team, "--agent", agent)["key"]

    def start(self):
        return self._spawn(self.home.command("hub", "serve", "--port", self.port), self.port)

    def post(self, route, key, **body):
        return httpx.post(self.url + route, json=body, headers={"Authorization": f"Bearer {key}"}, timeout=60)

    def daily_logs(self):
        """The text of each daily log of every team, by its path."""
        return {name: text.decode() for name, text in self.home.markdown().items() if "/messages/" in name}


@pytest.fixture
def hub(new_home, spawn):
    return Hub(new_home("hub"), spawn)

"""What a route works with: the owner's choice of agent, project and language, and the ways to answer."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from automemory.errors import AutomemoryError
from automemory.home.home import Home
from automemory.memory import Memory, caller_of
from automemory.scopes import Scope, ScopeKind
from automemory.web.templating import TEMPLATES
from automemory.web.wording import COMMON, LANGUAGES, Wording, preferred_language

SCREEN_PATHS = {
    "overview": "/",
    "inbox": "/inbox",
    "memory": "/memory",
    "timeline": "/timeline",
    "try": "/try",
    "bases": "/bases",
    "upkeep": "/upkeep",
}
_CHOICES = ("agent", "project", "lang")  # Every link carries these, so that Back, reload and bookmarks keep them.
_FLASH_COOKIE = "automemory-flash"
_MAX_FLASH_CHARS = 400  # A cookie holds 4,096 bytes, and a quoted Chinese character takes nine.

_log = logging.getLogger("automemory")


class Visit:
    """One request of the owner's. Templates have it as `visit`."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.root: Path = request.app.state.root
        self.agent = request.query_params.get("agent") or "main"
        self.project = request.query_params.get("project") or None
        self.screen = _screen_of(request)
        self.language = self._language()
        self.say = Wording(self.language, self.screen)
        self.warnings: list[str] = []  # shown at the top of the page
        self._opened: list[Memory] = []

    @cached_property
    def home(self) -> Home:
        """The home, with its settings as they are now."""
        return Home(self.root, os.environ)

    def memory(self, *, vectors: bool = False, notify: Callable[[str], None] = _log.info) -> Memory:
        """Open the chosen agent's memory, in a `with` statement inside the route, since it is for one thread.

        Only a search needs `vectors`. Without them, the page never has the vector store when the service wants it.
        """
        self.home.check_agent(self.agent)
        caller = caller_of(self.home, self.agent, project=self.project)
        memory = Memory.in_home(self.home, caller, notify, vectors=vectors)
        if self.request.method == "GET":
            memory.look_once()
        self._opened.append(memory)
        return memory

    def url(self, path: str, /, **query: object) -> str:
        """The address of a path, with the owner's choices. Values that are None or empty are left out."""
        given = {name: value for name, value in (self.choices | query).items() if value not in (None, "")}
        return f"{path}?{urlencode(given, doseq=True)}" if given else path

    def here(self, **changes: object) -> str:
        """The address of this page with some of its query changed."""
        path = self.request.url.path if self.request.method == "GET" else self.screen_path
        return self.url(path, **{**self.request.query_params, **changes})

    @property
    def choices(self) -> dict[str, object]:
        """The agent, project and language, where the address names them."""
        query = self.request.query_params
        return {name: query[name] for name in _CHOICES if query.get(name)}

    @property
    def screen_path(self) -> str:
        """Where this screen starts."""
        return SCREEN_PATHS.get(self.screen, "/")

    def render(self, template: str, /, status_code: int = HTTPStatus.OK, **values: object) -> Response:
        """Answer with a whole page, which shows the message that `redirect` left."""
        problems = [problem for memory in self._opened for problem in memory.problems]
        agents, projects = self._agents_and_projects()
        frame = {
            "screens": SCREEN_PATHS,
            "languages": LANGUAGES,
            "agents": agents,
            "projects": projects,
            "flash": unquote(self.request.cookies.get(_FLASH_COOKIE, "")),
            "warnings": list(dict.fromkeys([*self.warnings, *problems])),
        }
        response = self.fragment(template, frame=frame, **values)
        response.status_code = status_code
        if _FLASH_COOKIE in self.request.cookies:
            response.delete_cookie(_FLASH_COOKIE)
        return response

    def fragment(self, template: str, /, **values: object) -> Response:
        """Answer with a template that does not extend `base.html`."""
        return HTMLResponse(TEMPLATES.get_template(template).render(visit=self, say=self.say, **values))

    def redirect(self, path: str, flash: str = "", /, **query: object) -> Response:
        """End a change by sending the browser to a page, which says `flash` once. A reload then repeats nothing."""
        response = RedirectResponse(self.url(path, **query), HTTPStatus.SEE_OTHER)
        if flash:
            response.set_cookie(_FLASH_COOKIE, quote(flash[:_MAX_FLASH_CHARS]), httponly=True, samesite="strict")
        return response

    def confirm(
        self,
        question: str,
        lines: Iterable[str],
        *,
        button: str,
        fields: Mapping[str, str | list[str]] | None = None,
        note: str = "",
    ) -> Response:
        """Show what will go, and ask. On a yes, `fields` are posted to the same address, with `confirmed` true."""
        pairs = []
        for name, value in (fields or {}).items():
            values = [value] if isinstance(value, str) else value
            pairs += [(name, one) for one in values]
        return self.render("confirm.html", question=question, lines=list(lines), button=button, fields=pairs, note=note)

    def _language(self) -> str:
        chosen = self.request.query_params.get("lang", "")
        if chosen in LANGUAGES:
            return chosen
        if self.request.app.state.language != "en":  # English is the default, and so says nothing about the owner.
            return str(self.request.app.state.language)
        return preferred_language(self.request.headers.get("accept-language", ""))

    def _agents_and_projects(self) -> tuple[list[str], list[str]]:
        try:
            scopes = self.home.scopes()
        except AutomemoryError:  # The page that reports broken settings has to be shown too.
            return [], []
        projects = [Scope.parse(scope).name for scope in scopes if ScopeKind.PROJECT.includes(scope)]
        return self.home.agents(), projects


def _screen_of(request: Request) -> str:
    first_part = request.url.path.split("/")[1] or "overview"
    return first_part if first_part in SCREEN_PATHS and "route" in request.scope else COMMON


Visiting = Annotated[Visit, Depends(Visit)]

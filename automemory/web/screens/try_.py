"""Try a prompt: what would be injected, what nearly was, and why."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from automemory.web.visit import Visiting

router = APIRouter()
_MAX_PROMPT_CHARS = 2000  # The prompt is part of the address, so that Back and reload keep it.
_MAX_CHARS_AS_SENT = 2 * _MAX_PROMPT_CHARS  # A browser counts a line break as one character, and sends two.


@router.get("/try")
def show(visit: Visiting, prompt: Annotated[str, Query(max_length=_MAX_CHARS_AS_SENT)] = "") -> Response:
    """The form and, for a prompt, its trial."""
    # A hook has the vectors only through the service, which it starts if the settings allow.
    has_vectors = visit.home.config.settings(visit.agent).service.autostart
    trial = None
    profile = None
    with visit.memory(vectors=has_vectors, notify=visit.warnings.append) as memory:
        if prompt.strip():
            profile = memory.profile()
            trial = memory.try_prompt(prompt.replace("\r\n", "\n"), visit.language)
    return visit.render("try/index.html", prompt=prompt, max_chars=_MAX_PROMPT_CHARS, trial=trial, profile=profile)

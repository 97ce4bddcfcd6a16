"""Takes out of a failure's message what differs between two occurrences of it, and keeps what the failure is about."""

import re

from automemory.text.gist import any_phrase
from automemory.text.lists import groups

_LISTS = groups("repeats")
_CALENDAR = frozenset(_LISTS["calendar"])
_FILE_ENDINGS = frozenset(_LISTS["file_endings"])
_UNIT = "|".join(sorted(_LISTS["units"], key=len, reverse=True))
_ID_PREFIX = "|".join(_LISTS["id_prefixes"])
_AFTER_ID_LABEL = r"(?:(?<=\bid)|(?<=_id)|(?<=(?-i:[a-z]I)d))['\"]?"

# These are known by their shape, and go first.
_SHAPES = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T_ ]\d\d[:\d.-]*Z?)?"  # a date, with its time
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"  # a UUID
    rf"|(?<![\w.-])(?:\d[\d.]{{0,20}} ?(?:{_UNIT}))+(?![a-z0-9])"  # a duration or a size
    r"|(?:周|星期)[一二三四五六日天]"  # a weekday
    r"|-(?=[a-z]{0,9}\d)[a-z0-9]{6,10}-[a-z0-9]{5}\b"  # the end of the name of a deployment's pod
    r"|-(?!https)[b-df-hj-np-tv-xz0-9]{5}(?![\w-]|\.\w)"  # that of any other pod, which has no vowels
    rf"|\b(?:{_ID_PREFIX})[_-](?=[a-z]{{0,40}}(?-i:[A-Z0-9]))[a-z0-9]{{4,}}\b"  # an id with a prefix
    rf"|{_AFTER_ID_LABEL}(?: ?[:=] ?['\"]?| (?=[a-z_-]{{0,40}}\d))[\w-]+"  # an id with a label
    r"|\?\w+=\S*",  # the query of a URL
    re.ASCII | re.IGNORECASE,
)
_TERM = re.compile(r"(?:\b[a-zA-Z]:(?=\\))?[\w.@~/\\+-]+", re.ASCII)  # a word, a number, a name or a path
_BEFORE_SUBJECT = re.compile(rf"{any_phrase(_LISTS['subjects'])}[\s:='\"`]*$")
# An HTTP status is kept: a 401 and a 503 are different failures.
_BEFORE_STATUS = re.compile(r"(?:^|http |http/[\d.]+ |status:? |returned |answered |error:? |code:? )$")
_STATUS = re.compile(r"[45]\d\d")
_LOOK_BACK_CHARS = 20
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_HOST = re.compile(r"[\w@-]+(?:\.[\w-]+)*\.[a-z]{2,}")
_TEMPORARY_PATH = re.compile(r"(?i)(?:^|[/\\])\.?(?:te?mp|var/folders)")
# The path of a program, or of what a program is set up with.
_PROGRAM_PATH = re.compile(r"bin[/\\]|^/etc/|\.(?:sh|exe|sock|so)$")
_PIECE = re.compile(r"[a-zA-Z0-9]+")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_HASH = re.compile(r"(?:0x)?(?=[a-fA-F]*\d)[0-9a-fA-F]{6,}")
_SERIAL_NUMBER = re.compile(r"(?<=[a-z])\d{3,}$")  # "job1042" has one, but "python3" and "TS2345" are names.
_MIN_RANDOM_RUNS = 4
_MAX_RANDOM_RUN_CHARS = 2  # on average, in a piece without digits


def without_incidentals(message: str) -> str:
    """The message without its ids, times, numbers and paths. A program, a module, a key or a host stays."""
    return _TERM.sub(_lasting_part, _SHAPES.sub(" ", message))


def looks_random(piece: str) -> bool:
    """Whether a run of letters and digits was made by a machine, as a hash is and "oauth2client" is not."""
    if _HASH.fullmatch(piece):
        return True
    runs = _RUN.findall(piece)
    if len(runs) < _MIN_RANDOM_RUNS:
        return False
    return not piece.isalpha() or len(piece) <= len(runs) * _MAX_RANDOM_RUN_CHARS


def _lasting_part(match: re.Match[str]) -> str:
    term = match[0].rstrip(".")
    if term.isalpha():
        return "" if term.lower() in _CALENDAR or looks_random(term) else term
    before = match.string[max(0, match.start() - _LOOK_BACK_CHARS) : match.start()].lower()
    if _STATUS.fullmatch(term) and _BEFORE_STATUS.search(before):
        return term
    if term.startswith("//"):  # the rest of a URL
        host, _, path = term.removeprefix("//").partition("/")
        return f"{host} {_without_ids(path)}"
    is_subject = bool(_BEFORE_SUBJECT.search(before))
    if "/" in term or "\\" in term:
        return _lasting_part_of_path(term, is_subject=is_subject)
    if term.rpartition(".")[2] in _FILE_ENDINGS and "." in term and not is_subject:
        return ""
    is_name = is_subject and term[:1].isalpha()
    if is_name or _ADDRESS.fullmatch(term) or _HOST.fullmatch(term):
        return _PIECE.sub(lambda piece: "" if looks_random(piece[0]) else piece[0], term)
    return _without_ids(term)


def _lasting_part_of_path(path: str, *, is_subject: bool) -> str:
    if _TEMPORARY_PATH.search(path):
        return ""
    if is_subject:
        return _without_ids(path)
    if _PROGRAM_PATH.search(path):
        return _without_ids(re.split(r"[/\\]", path)[-1])
    return ""


def _without_ids(term: str) -> str:
    names = [piece for piece in _PIECE.findall(term) if not (piece.isdigit() or looks_random(piece))]
    return " ".join(_SERIAL_NUMBER.sub("", name) for name in names if name.lower() not in _CALENDAR)

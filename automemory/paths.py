"""Where the home and our own files are. Hooks import this before every turn, so it uses only `os`."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))
_MAX_PROJECT_NAME_CHARS = 40
_MAX_GIT_LINK_BYTES = 4096
_MAX_GIT_CONFIG_BYTES = 65536


def find_home(given: "str | os.PathLike[str] | None" = None) -> str:
    """The given folder, else $AUTOMEMORY_HOME, else OpenClaw's state folder."""
    home = given or os.environ.get("AUTOMEMORY_HOME")
    if home:
        return os.path.abspath(os.path.expanduser(home))
    return os.path.abspath(openclaw_state_folder())


def openclaw_state_folder() -> str:
    """The folder that OpenClaw would use in this environment."""
    if named := os.environ.get("OPENCLAW_STATE_DIR"):
        return openclaw_path(named)
    profile = os.environ.get("OPENCLAW_PROFILE")
    if profile and profile != "default":
        return openclaw_path(f"~/.openclaw-{profile}")
    return openclaw_path("~/.openclaw")


def openclaw_path(path: str) -> str:
    """Expand `~` as OpenClaw does: $OPENCLAW_HOME stands in for it."""
    openclaw_home = os.environ.get("OPENCLAW_HOME")
    if openclaw_home and (path == "~" or path.startswith("~/")):
        path = openclaw_home + path.removeprefix("~")
    return os.path.expanduser(path)


def state_folder(home: "str | os.PathLike[str]") -> str:
    """The owner-only folder for cursors, handled keys, the journal and logs, created if need be."""
    folder = os.path.join(home, "automemory", "state")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def bundled(*parts: str) -> str:
    """A file of `templates/` or `hooks/`: beside the package in a checkout, inside it in a wheel."""
    checkout = os.path.dirname(PACKAGE)
    if os.path.exists(os.path.join(checkout, "hooks", "extract-memory.sh")):
        return os.path.join(checkout, *parts)
    return os.path.join(PACKAGE, "bundled", *parts)


def project_of(given: str) -> str:
    """The id of a project that is named by its id, or by the path of a folder in its repository."""
    is_path = given.startswith(("/", "~", "./", "../")) or given in (".", "..")
    if is_path:
        return project_id(given)
    return given


def project_id(folder: str) -> str:
    """The id of the repository that holds a folder: its name, and a checksum that tells namesakes apart."""
    from zlib import crc32

    checkout = _checkout_holding(os.path.realpath(os.path.expanduser(folder)))
    root = _repository_of(checkout)
    name = os.path.basename(root)[:_MAX_PROJECT_NAME_CHARS]
    printable_name = "".join(filter(str.isprintable, name))
    return f"{printable_name}-{crc32(os.fsencode(root)):08x}"


def _checkout_holding(folder: str) -> str:
    """The nearest folder upwards that has a `.git`, or else the folder itself."""
    current = folder
    while not os.path.exists(os.path.join(current, ".git")):
        parent = os.path.dirname(current)
        if parent == current:
            return folder
        current = parent
    return current


def _repository_of(checkout: str) -> str:
    """A worktree belongs to its repository; a submodule does not. In both, `.git` is a file that names a folder."""
    git_folder = _linked_git_folder(checkout)
    if repository := git_folder.rpartition("/.git/worktrees/")[0]:
        return repository
    shared_folder = git_folder.rpartition("/worktrees/")[0]
    if not shared_folder or not _is_bare(shared_folder):
        return checkout
    # A common layout hides the bare repository in the project's folder, whose own `.git` then names it.
    holder = os.path.dirname(shared_folder)
    return holder if _linked_git_folder(holder) == shared_folder else shared_folder


def _linked_git_folder(checkout: str) -> str:
    """The folder that a `.git` file names, or "" if there is no such file."""
    link = os.path.join(checkout, ".git")
    if not os.path.isfile(link):
        return ""
    with open(link, "rb") as file:
        text = os.fsdecode(file.read(_MAX_GIT_LINK_BYTES))
    named = text.removeprefix("gitdir:").strip()
    return os.path.realpath(os.path.join(checkout, named))


def _is_bare(git_folder: str) -> bool:
    """Git moves the setting to the second file once worktrees have settings of their own."""
    for name in ("config", "config.worktree"):
        try:
            with open(os.path.join(git_folder, name), "rb") as file:
                lines = file.read(_MAX_GIT_CONFIG_BYTES).splitlines()
        except OSError:
            continue
        if any(b"".join(line.split()) == b"bare=true" for line in lines):
            return True
    return False

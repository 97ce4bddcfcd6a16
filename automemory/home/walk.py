"""Lists the files under a folder. One link or folder that cannot be opened does not hide the others."""

import os
from collections.abc import Container, Iterator

from automemory.errors import describe

# The host's dreaming folder only repeats our logs; the others are dependencies.
_SKIPPED_FOLDERS = ("dreaming", "node_modules", "__pycache__", "site-packages")
_SKIPPED_PREFIXES = (".", "~$")  # hidden files, and the lock files of Word


class Skipped:
    """What a walk has passed over, each as a sentence."""

    def __init__(self, problems: list[str] | None = None, unwanted: Container[str] = ()) -> None:
        """The walk stays out of the `unwanted` folders, and says nothing of them."""
        self.unwanted = unwanted
        self.problems = [] if problems is None else problems  # what could not be opened
        self.links: list[str] = []  # those that lead to a folder, or nowhere


def walk(folder: str, endings: tuple[str, ...], skipped: Skipped | None, deep: bool = True) -> Iterator[str]:
    """The files with these endings. Without `skipped`, it raises OSError for a folder that cannot be listed.

    A link to a file counts as that file. A link to a folder is not followed, since it may lead to another's memory.
    """
    for child in children_of(folder, skipped):
        if child.name.startswith(_SKIPPED_PREFIXES) or child.name in _SKIPPED_FOLDERS:
            continue
        has_ending = child.name.lower().endswith(endings)
        if child.is_dir(follow_symlinks=False):
            if deep and not (skipped and child.path in skipped.unwanted):
                yield from walk(child.path, endings, skipped)
        elif has_ending:
            if is_file(child, skipped):
                yield child.path
        elif deep and skipped and child.is_symlink() and not os.path.isfile(child.path):
            _note_link(child.path, skipped)


def children_of(folder: str, skipped: Skipped | None) -> list[os.DirEntry[str]]:
    """What a folder holds; nothing if there is no such folder. Without `skipped`, any other failure is raised."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        if skipped is None:
            raise
        skipped.problems.append(describe(error))
        return []


def is_file(child: os.DirEntry[str], skipped: Skipped | None) -> bool:
    """Whether something is a file, or a link to one. Any other link is noted."""
    skipped = skipped or Skipped()
    try:
        if child.is_file():
            return True
    except OSError as error:
        skipped.problems.append(describe(error))
        return False
    if child.is_symlink():
        _note_link(child.path, skipped)
    return False


def _note_link(path: str, skipped: Skipped) -> None:
    if os.path.isdir(path):
        advice = "Move the folder there, or add it with `automemory kb add`."
        skipped.links.append(f"{path}: a link to a folder, which is not followed. {advice}")
    else:
        skipped.links.append(f"{path}: a link that leads to no file. Mend or remove it.")

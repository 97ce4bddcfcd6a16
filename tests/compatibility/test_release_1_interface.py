"""A program written against release 1 keeps working: the interface only grows."""

from pathlib import Path

import interface
import pytest
import stored_home


def breaks(recorded, today):
    """What a caller of the recorded interface would trip over today."""
    for name, then in recorded.items():
        now = today.get(name)
        if now is None:
            yield f"{name}: gone"
            continue
        yield from (f"{name}: lost {offer}" for offer in then["offers"] if offer not in now["offers"])
        yield from (f"{name}: now requires {need}" for need in now["requires"] if need not in then["requires"])


@pytest.mark.parametrize("part", stored_home.read_json(interface.RECORDED))
def test_all_that_release_1_offered_is_still_there(part):
    stored_home.unpack(Path.home())
    recorded = stored_home.read_json(interface.RECORDED)[part]

    today = getattr(interface, part)()

    assert list(breaks(recorded, today)) == []

"""`search` is parsed without click. Only click takes `--limit=N`, so that spelling shows what click would do."""

import pytest


def without_scores(output):
    return [line for line in output.splitlines() if "score" not in line]  # They fade with the clock.


@pytest.mark.parametrize(
    ("limit", "options"),
    [("1", "--json"), ("5", "--explain --scope global"), ("5", "--agent nobody"), ("0", ""), ("many", "")],
)
def test_search_gives_the_same_with_and_without_click(home, limit, options):
    home.memory().store("The kiln code is 7431.")
    home.memory().store("The kiln room opens at nine.", scope="global")
    quick = home.cli("search", "kiln", "--limit", limit, *options.split(), code=None)
    full = home.cli("search", "kiln", f"--limit={limit}", *options.split(), code=None)
    assert (quick.returncode, quick.stderr) == (full.returncode, full.stderr)
    assert without_scores(quick.stdout) == without_scores(full.stdout)
    assert ("kiln" in quick.stdout) == (quick.returncode == 0)

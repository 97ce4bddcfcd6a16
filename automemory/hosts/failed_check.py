"""How a host tells `doctor` that its setup is broken."""

from automemory.records import Check


def failed_check(host: str, detail: str, fix: str = "") -> Check:
    """A fault in a host's setup. Unless another fix is named, installing again repairs it."""
    return Check(name=host, status="fail", detail=detail, fix=fix or f"automemory install {host}")

"""Makes the owner's time zone this process's local one, so that every day is the owner's day, also on a UTC server."""

import os
import time
from collections.abc import Mapping

from automemory.home.openclaw import OpenClaw

ZONE_KEY = "agents.defaults.userTimezone"
# Holds the value that we gave TZ. Our child processes inherit both, and must not take that TZ for the user's.
_OUR_ZONE = "TZ_FROM_OPENCLAW"


def follow_owners_zone(config: OpenClaw) -> None:
    """Use the zone that OpenClaw's settings name, unless the user has set TZ."""
    if stated_zone(os.environ):
        return
    zone = config.text(ZONE_KEY)
    if zone and zone == os.environ.get("TZ"):
        return
    if zone and is_known_zone(zone):
        os.environ.update({_OUR_ZONE: zone, "TZ": zone})
        time.tzset()
    elif _OUR_ZONE in os.environ:
        os.environ.pop("TZ", None)
        os.environ.pop(_OUR_ZONE, None)
        time.tzset()


def stated_zone(environ: Mapping[str, str]) -> str:
    """The TZ that the user has set; empty if there is none."""
    zone = environ.get("TZ", "")
    return "" if zone == environ.get(_OUR_ZONE) else zone


def is_known_zone(name: str) -> bool:
    """Whether the system has rules for this zone. It would silently take any other for UTC."""
    from zoneinfo import TZPATH

    return any(os.path.isfile(f"{folder}/{name}") for folder in TZPATH)

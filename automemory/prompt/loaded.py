"""Leaves out of an injection what the host has put before the model itself."""

from automemory.home.home import Home
from automemory.hosts.protocol import HostThatLoads
from automemory.hosts.registry import find_host
from automemory.records import Caller, Kind, Record


def without_loaded(records: list[Record], home: Home, caller: Caller, host_name: str) -> list[Record]:
    """The records, except the notes that the host loads whole. With no host, all stay."""
    if not host_name or all(record.kind != Kind.NOTE for record in records):
        return records
    host = find_host(host_name)
    if not isinstance(host, HostThatLoads):
        return records
    loaded = host.loaded_lines(home, caller)
    return [record for record in records if not _lines_of(record) <= loaded.get(record.path, set())]


def _lines_of(record: Record) -> set[int]:
    last = record.line + record.text.count("\n")
    return set(range(record.line, last + 1))

"""Stands in for the `openclaw` commands that `install` and `uninstall` call. Its cron jobs are in `jobs.json`."""

import json
import sys
from itertools import pairwise
from pathlib import Path

CONFIG = Path.home() / ".openclaw" / "openclaw.json"
JOBS = CONFIG.with_name("jobs.json")


def table_of(config, dotted_key):
    *parents, name = dotted_key.split(".")
    for parent in parents:
        config = config.setdefault(parent, {})
    return config, name


def main(arguments):
    config = json.loads(CONFIG.read_bytes())
    jobs = json.loads(JOBS.read_bytes()) if JOBS.exists() else {}
    match arguments:
        case ["--version"]:
            print("OpenClaw 2026.9.6")
        case ["config", "set", key, value, *_]:
            table, name = table_of(config, key)
            table[name] = json.loads(value)
        case ["config", "unset", key]:
            table, name = table_of(config, key)
            del table[name]
        case ["cron", "add", *options]:
            after = dict(pairwise(options))
            key = after["--declaration-key"]
            jobs[key] = {"id": key, "name": after["--name"], "argv": json.loads(after["--command-argv"])}
        case ["cron", "list", *_]:
            print(json.dumps({"jobs": list(jobs.values())}))
        case ["cron", "rm", key]:
            del jobs[key]
        case _:
            sys.exit(f"the stand-in does not know {arguments}")
    CONFIG.write_text(json.dumps(config, indent=2) + "\n")
    JOBS.write_text(json.dumps(jobs, indent=2) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])

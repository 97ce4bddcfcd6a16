"""Lets `python -m automemory` run the command line."""

from automemory.cli import main

main()

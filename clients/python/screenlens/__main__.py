"""Runs the CLI for `python -m screenlens`."""

from screenlens.cli.app import main

main()

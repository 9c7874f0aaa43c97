"""The docs refer only to commands, modules and pages that exist. test_examples.py runs them."""

import importlib.util
import re
import shlex

import pytest

from docs_tools.cli_reference import list_commands
from tests.support.doc_examples import (
    MANUAL_PAGES,
    PAGES,
    README,
    find_command_lines,
    get_page_id,
)

COMMANDS = list_commands()


def assert_command_parses(line):
    arguments = shlex.split(re.split(r" [|&]", line)[0])[1:]
    (path,) = (path for path in COMMANDS if tuple(arguments[: len(path)]) == path)
    command = COMMANDS[path]
    parser = command.make_parser(command.context_class(command))
    values, extra_arguments, _ = parser.parse_args(arguments[len(path) :])
    assert not extra_arguments, line
    assert all(values.get(param.name) for param in command.params if param.required), line


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_command_help_describes_every_parameter_and_has_a_valid_example(path):
    command = COMMANDS[path]
    assert [param.name for param in command.params if not param.help] == []
    assert_command_parses(re.search(rf"Example: (screenlens {' '.join(path)}.*)", command.help)[1])


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_page_uses_existing_commands_options_and_benchmarks(page):
    text = page.read_text("utf-8")
    for line in find_command_lines(page, "screenlens"):
        assert_command_parses(line)
    for module in re.findall(r"python -m ([\w.]+)", text):
        assert importlib.util.find_spec(module), module
    flags = {
        flag
        for command in COMMANDS.values()
        for param in command.params
        for flag in (*param.opts, *param.secondary_opts)
    }
    # Options of Milvus Lite, Docker and uiautomator, and the automatic --help.
    external_flags = {"--max-workers", "--data-dir", "--build-arg", "--windows", "--help"}
    assert set(re.findall(r"`(--[\w-]+)", text)) <= flags | external_flags


def test_readme_links_resolve_and_reach_every_page():
    """`make docs` checks the links within the manual."""
    links = re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", README.read_text("utf-8"))
    for path, anchor in links:
        target = README.parent / path
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), anchor
    assert set(MANUAL_PAGES) <= {README.parent / path for path, _ in links}

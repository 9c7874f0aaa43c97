"""Extract code examples from the README and the manual."""

import re

from tests.support.paths import ROOT

README = ROOT / "README.md"
MANUAL_PAGES = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, *MANUAL_PAGES]


def get_page_id(page):
    """Return the page's path from the repository root, as a pytest id."""
    return page.relative_to(ROOT).as_posix()


def find_code_blocks(page, language):
    """Return the contents of the page's fenced blocks in `language`."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def find_command_lines(page, program):
    """Return the page's shell commands that run `program`, without their comments."""
    script = "".join(find_code_blocks(page, "sh")).replace("\\\n", " ")
    lines = re.findall(rf"^{program} .*", script, re.M)
    return [line.partition(" #")[0].strip() for line in lines]

"""The manual's pages, and the code in them."""

import re
import shlex

from conftest import ROOT

README, TUTORIAL = ROOT / "README.md", ROOT / "docs/tutorial.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [code for kind, code in _FENCE.findall(page.read_text()) if kind == language]


def prose(page):
    return _FENCE.sub("", page.read_text())


def commands(page):
    """The words of each shell command. What a shell would substitute becomes one word."""
    script = "".join(blocks(page, "bash")).replace("\\\n", "")
    lines = re.sub(r"\$\(.*?\)", "FILE", script).replace(" &\n", "\n")
    return [words for line in lines.splitlines() if (words := shlex.split(line, comments=True))]

"""The manual agrees with the code, and with itself. test_tutorial.py runs its examples."""

import re
from dataclasses import fields
from importlib import import_module
from runpy import run_path

import pytest
import yaml
from conftest import ROOT
from manual import PAGES, README, blocks, commands, prose

from stable_motion import cli
from stable_motion.cli.arguments import assignments
from stable_motion.control.settings import RobotFile, Settings
from stable_motion.demos.options import Reading
from stable_motion.learn.fit import METHODS
from stable_motion.ros.arguments import PARAMETERS, parameters
from stable_motion.ros.bringup import plan
from stable_motion.sim.disturbances import Scenario

DOCS = ROOT / "docs"
LAUNCH = ["ros2", "launch", "stable_motion", "humanoid.launch.py"]


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    every = [(page, *link) for page in PAGES for link in links(page)]
    broken = []
    for page, file, anchor in every:
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.name}: {file}#{anchor}")
    assert len(every) > len(PAGES)
    assert broken == []


def test_the_readme_links_every_page():
    assert set(DOCS.glob("*.md")) - {ROOT / file for file, _ in links(README)} == set()


@pytest.mark.parametrize("name", ["cli", "ros", "controllers"])
def test_the_made_tables_are_not_stale(name):
    updated, page = run_path(str(DOCS / "reference.py"))["updated"], DOCS / f"{name}.md"
    text = page.read_text()
    assert updated(text) == text, "run: python docs/reference.py"
    assert updated(text.replace("| `", "| `old_")) != text.replace("| `", "| `old_")


def test_every_reading_option_and_shipped_file_is_listed():
    wanted = {
        "recordings": [f"--{option.name.replace('_', '-')} " for option in fields(Reading)],
        "examples": [f"`{file.stem}`" for file in ROOT.glob("models/*.onnx")]
        + [file.name for file in ROOT.glob("examples/*.py")],
        "ros": [f"`{file.stem}`" for file in ROOT.glob("config/*.yaml")],
        "simulation": [f"`{file.stem}`" for file in ROOT.glob("config/disturbances/*.yaml")],
    }
    for page, names in wanted.items():
        text = (DOCS / f"{page}.md").read_text()
        assert [name for name in names if name not in text] == [], page


@pytest.mark.parametrize("method", [*METHODS, "policy"])
def test_a_methods_options_are_listed_with_their_defaults(method):
    heading = {"sfmds": "SFMDS", "gmr": "GMR+Sontag", "contraction": "Contraction"}
    if method == "policy":
        text = (DOCS / "policies.md").read_text()
    else:
        text = (DOCS / "methods.md").read_text().split(f"\n## {heading[method.split('_')[0]]}\n")[1]
    rows = re.findall(r"^\| (`.*?) \|(.*?)\|", text.split("\n## ")[0], re.MULTILINE)
    listed = {n: default.strip(" `") for names, default in rows for n in re.findall(r"\w+", names)}
    for name, field in import_module(f"stable_motion.learn.{method}").Options.model_fields.items():
        assert name in listed
        if field.default is not None:
            assert type(field.default)(listed[name]) == field.default, name


def test_every_command_is_one_that_would_be_accepted():
    makefile, parsed = (ROOT / "Makefile").read_text(), 0
    for words in (words for page in PAGES for words in commands(page)):
        if words[0] == "make" and words[1] != "-C":
            assert f"\n{words[1]}:" in makefile, words
        elif words[0] == "python" and words[1].startswith(("examples/", "benchmarks/")):
            assert (ROOT / words[1]).is_file(), words
        elif words[0] == "stable-motion" or words[:4] == LAUNCH:
            words = words[1:] if words[0] == "stable-motion" else ["demo", *words[4:]]
            arguments = cli.parse(words).arguments
            if words[0] == "view":
                arguments = ["view:=true", *(a if ":=" in a else f"model:={a}" for a in arguments)]
            plan(given := assignments(arguments), {})
            values = parameters({name: given[name] for name in given if name in PARAMETERS})
            Settings.parse(values, " ".join(words))
            parsed += 1
    assert parsed > len(PAGES)


def test_the_files_that_are_shown_would_be_read():
    (robot,), (scenario,) = (blocks(DOCS / f"{page}.md", "yaml") for page in ("ros", "simulation"))
    shown = RobotFile.parse(yaml.safe_load(robot), "ros.md")
    assert len(Settings.parse(shown.parameters, "ros.md").joints) == len(shown.simulation.home)
    assert Scenario.parse(yaml.safe_load(scenario), "simulation.md").pushes


def test_the_client_example_is_the_script_that_test_client_runs():
    (example,) = blocks(DOCS / "reacting.md", "python")
    assert (ROOT / "examples/chain.py").read_text().endswith(example)

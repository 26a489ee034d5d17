"""Run the README's and the tutorial's examples, as they stand in the Markdown."""

import inspect
import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT
from manual import README, TUTORIAL, blocks, commands

import stable_motion as sm
from stable_motion.cli import main

# test_manual.py parses these, and they are run by:
ELSEWHERE = (
    "make env",  # .ci/run
    "source .venv/bin/activate",
    "stable-motion record",  # test_record.py
    "stable-motion demo",  # test_demo.py, with the shipped pouring and with a new model
    "stable-motion view",  # test_view_page.py
    "ros2 launch",  # test_launch.py, and with sim:=none test_real_controllers.py
)
FITTED = {}


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    """The files that the examples name, and a `fit` that does not repeat the very same work."""
    for folder in ("examples/pour", "config"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    fit = sm.fit

    def fit_once(*args, **keywords):
        call = inspect.signature(fit).bind(*args, **keywords)
        call.apply_defaults()
        demos, options = call.arguments["demos"], call.arguments | {"progress": None}
        key = np.vstack(demos.states).tobytes(), demos.base_frame, demos.tip_frame, repr(options)
        if key not in FITTED:
            FITTED[key] = fit(*args, **keywords)
        return FITTED[key]

    monkeypatch.setitem(vars(sm), "fit", fit_once)


def test_the_readmes_example_arrives(capsys):
    (example,) = blocks(README, "python")
    names = {}
    exec(example, names)
    assert len(example.splitlines()) <= 10
    assert np.allclose(names["x"], sm.load("out/pour.onnx").goal, atol=1e-4)
    assert "mm from the goal" in capsys.readouterr().out


def test_the_tutorial_runs_and_prints_what_it_says(tmp_path, capsys):
    printed = {}
    for words in commands(TUTORIAL):
        if " ".join(words).startswith(ELSEWHERE):
            continue
        if words[0] == "stable-motion":
            assert main(words[1:]) == 0, capsys.readouterr()
            printed[words[1]] = capsys.readouterr().out
        else:
            subprocess.run(words, check=True)

    (table,), (audit,) = blocks(TUTORIAL, "csv"), blocks(TUTORIAL, "text")
    assert (tmp_path / "examples/pour/demo_1.csv").read_text().startswith(table)
    for command in ("train", "check"):
        assert re.sub(r"[\d.]+", "N", audit) in re.sub(r"[\d.]+", "N", printed[command])
    assert "all passed" in printed["stress"]
    named = set(re.findall(r"`(out/[\w.]+)`", TUTORIAL.read_text()))
    assert named
    assert [file for file in named if not (tmp_path / file).is_file()] == []

import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from conftest import difference, taught, trained, write_csv
from matplotlib.image import imread

import stable_motion as sm
from stable_motion.cli import main


def run(*words):
    return main([str(word) for word in words])


def test_train_then_check_against_the_same_and_other_recordings(tmp_path, capsys):
    demos, model = taught("euclidean"), tmp_path / "m.onnx"
    files = [write_csv(tmp_path / f"{index}.csv", demos, index) for index in range(3)]
    options = "--workspace", "-inf,-0.1001,1,1", "--tip-frame", "hand"
    assert run("train", tmp_path, "-o", model, *options) == 0
    assert sm.load(model).metadata.tip_frame == "hand"
    assert sm.load(model).metadata.method == "sfmds_hard"
    assert sm.load(model).metadata.box[0][1] == pytest.approx(-0.0001)
    assert "Audit passed" in capsys.readouterr().out
    assert imread(tmp_path / "m.png").std() > 0.05
    assert run("check", model, *files) == 0
    demos.states[0][:, 1] -= 0.2 * np.sin(np.linspace(0.0, np.pi, 150))
    assert run("check", model, write_csv(tmp_path / "other.csv", demos)) == 1
    assert "strays" in capsys.readouterr().out


def test_an_interrupted_training_leaves_the_old_model_and_no_other_file(tmp_path):
    recording, model = write_csv(tmp_path / "0.csv", taught("euclidean")), tmp_path / "m.onnx"
    model.write_bytes(b"old")
    command = [sys.executable, "-m", "stable_motion", "train", recording, "-o", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(re.search(r"[1-9]\d%", line) for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert model.read_bytes() == b"old"
    assert sorted(tmp_path.iterdir()) == [recording, model]


@pytest.mark.parametrize("space", ["euclidean", "torus", "rotation", "pose"])
def test_rollout_runs_from_rest_to_rest_and_plot_draws(space, tmp_path):
    model, path, table = trained(space, "sfmds_hard"), tmp_path / "m.onnx", tmp_path / "out.csv"
    model.save(path)
    start = -model.starts[0]
    assert run("rollout", path, "--from", ",".join(map(str, start)), "-o", table) == 0
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    steps = np.linalg.norm(np.diff(rows[:, 1:], axis=0), axis=1)
    assert np.allclose(np.diff(rows[:, 0]), 0.01)
    assert np.allclose(rows[0, 1:], start)
    assert np.allclose(difference(space, rows[-1, 1:], model.goal), 0.0)
    assert steps[0] < 0.1 * steps.max()
    assert steps[-1] == 0.0
    assert run("plot", path, "-o", tmp_path / "m.png") == 0
    assert imread(tmp_path / "m.png").std() > 0.05


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    model = trained("euclidean")
    named = sm.Model(model.graph, model.metadata.model_copy(update={"names": ["=1+1", "$a{"]}))
    named.save(tmp_path / "m.onnx")
    run("rollout", tmp_path / "m.onnx", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("t,'=1+1,$a{\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train nowhere -o m.onnx", "Cannot read nowhere"),
        ("train . -o demo.csv", "must end in .onnx"),
        ("check nowhere.onnx", "no model file"),
        ("rollout g1_place --from 1,2 -o out.csv", "7 numbers"),
        ("rollout g1_place --from up -o out.csv", "array of numbers"),
        ("rollout g1_place --dt 0 -o out.csv", "dt"),
        ("plot g1_place -o out.doc", "png"),
        ("demo modle:=x", "Did you mean model"),
        ("demo once", "NAME:=VALUE"),
    ],
)
def test_a_mistake_gets_one_line(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(*words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())

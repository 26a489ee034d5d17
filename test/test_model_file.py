import re
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import ROOT, trained
from hypothesis import given
from hypothesis import strategies as st

import stable_motion as sm
from stable_motion import model_file
from stable_motion.evaluate.audit import audit

SHIPPED = sorted((ROOT / "models").glob("*.onnx"))


def test_a_saved_model_is_the_same_model_and_plain_onnx(tmp_path):
    model, path = trained("pose"), tmp_path / "new" / "m.onnx"
    model.save(path)
    loaded = sm.load(path)
    assert loaded.metadata == model.metadata
    assert np.array_equal(*(m.rollout(model.starts, 0.01, 20) for m in (model, loaded)))
    onnx.checker.check_model(path)
    carried = onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map
    assert set(carried) == {"stable_motion", "sha256"}
    assert list(path.parent.iterdir()) == [path]


@given(where=st.floats(0.0, 1.0, exclude_max=True), bit=st.integers(0, 7))
def test_any_changed_bit_or_cut_is_noticed(where, bit):
    content = bytearray(SHIPPED[0].read_bytes())
    index = int(where * len(content))
    cut = bytes(content[:index])
    content[index] ^= 1 << bit
    for damaged in (cut, bytes(content)):
        with pytest.raises(sm.StableMotionError, match="truncated, altered"):
            model_file.unpack(damaged, "m.onnx")


def test_a_missing_model_lists_the_shipped_ones():
    with pytest.raises(sm.StableMotionError, match="g1_place"):
        sm.load("nowhere.onnx")


def test_a_later_format_asks_for_an_upgrade():
    model = sm.load("g1_place")
    content = model_file.pack(model.graph, model.metadata.model_copy(update={"format_version": 9}))
    with pytest.raises(sm.StableMotionError, match="Upgrade"):
        model_file.unpack(content, "m.onnx")


def test_an_interrupted_save_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "m.onnx"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        sm.load("g1_place").save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_models_pass_their_audit(path):
    assert audit(sm.load(path)).passed


@pytest.mark.parametrize(  # processors and runtimes round a float32 field differently
    ("name", "rounding"), [("pose_sfmds_hard", 1e-5), ("euclidean_gmr_sontag", 1e-8)]
)
def test_a_file_of_format_1_moves_as_it_did(name, rounding):
    """The files in format_1/ stand for users' models, and are never made again.

    If this fails, mend the code. A new format gets a folder of its own beside that one.
    """
    model = sm.load(ROOT / f"test/format_1/{name}.onnx")
    kept = np.load(ROOT / f"test/format_1/{name}.npz")
    expected, dt = kept["rollout"], float(kept["dt"])
    starts, steps = expected[:, 0], expected.shape[1] - 1
    assert model.metadata.format_version == 1
    np.testing.assert_allclose(model.rollout(starts, dt, steps), expected, rtol=0.0, atol=rounding)
    np.testing.assert_allclose(model.lyapunov(starts), kept["lyapunov"], rtol=1e-8)
    for path in expected:
        motion = model.start(path[0])
        stepped = [motion.step(state, dt) for state in path[:-1]]
        np.testing.assert_allclose(stepped, path[1:], rtol=0.0, atol=rounding)


def test_the_manual_runs_a_model_on_onnx_runtime_alone(tmp_path):
    page = (ROOT / "docs/model-file.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    before = "import sys; sys.modules.update(stable_motion=None, torch=None, onnx=None)"
    after = "np.savez(sys.argv[1], path=path, dt=dt)"
    script = "\n".join([before, code, after])
    subprocess.run([sys.executable, "-c", script, tmp_path / "ran.npz"], cwd=ROOT, check=True)
    ran, model = np.load(tmp_path / "ran.npz"), sm.load("g1_lift")
    expected = model.rollout(model.starts[0], float(ran["dt"]), len(ran["path"]) - 1)[0]
    np.testing.assert_allclose(ran["path"], expected, rtol=0.0, atol=1e-8)
    assert np.linalg.norm(ran["path"][-1] - model.goal) < 1e-3 * model.metadata.reach

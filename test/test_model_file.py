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

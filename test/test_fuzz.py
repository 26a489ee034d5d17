"""Whatever a file holds, only the project's own error escapes."""

import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loggers import JOINTS, POSES, TIMES, Bag, write_table
from scipy.io import savemat

import stable_motion as sm
from stable_motion import model_file

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
# The file is written anew for each example. FUZZ=20 searches twenty times as long.
fuzz = settings(
    max_examples=300 * int(os.environ.get("FUZZ", "1")),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
WORDS = "t time stamp header sec nanosec x y z w qx qy qz qw q rx ry rz roll pitch yaw a b c pos"
WORDS += " position pose quat joint gripper demo target vel 0 1 2 3 mm deg ms [m] (s) / %time é ²"
names = st.builds(
    str.join, st.sampled_from(["", "_", "/"]), st.lists(st.sampled_from(WORDS.split()), max_size=3)
)
headers = st.tuples(
    st.sampled_from(["", "t", "t x y", "t x y z qx qy qz qw", "t x y z rx ry rz", "t q1 q2 grip"]),
    st.lists(names | st.text(max_size=4), max_size=5),
).map(lambda parts: [*parts[0].split(), *parts[1]])
options = st.fixed_dictionaries(
    {},
    optional={
        "space": st.sampled_from(["pose", "position", "rotation", "joints", "euclidean", "torus"]),
        "columns": st.lists(names | st.sampled_from(["*", "_", "x=2", "t=1", "=1"]), max_size=4),
        "rate": st.just(50),
        "euler": st.just("ZYX"),
        "quaternion": st.just("wxyz"),
        "time": st.sampled_from(["1", "2"]),
        "joints": st.sampled_from(["*", "q1"]),
        "angle_unit": st.just("deg"),
    },
) | st.just({})
ODD = [np.nan, np.inf, 1e300, -1e20, 0.0, 1e-320, 1e9]


def read(path, split=False, **given):
    with suppress(sm.StableMotionError):
        for demos in sm.read_motions(path, **given) if split else [sm.read_demos(path, **given)]:
            for times, states in zip(demos.times, demos.states, strict=True):
                assert np.isfinite(states).all()
                assert (np.diff(times) > 0.0).all()


@fuzz
@given(header=headers, given=options, seed=st.integers(0, 2**32 - 1))
def test_the_column_finder(tmp_path, header, given, seed):
    random = np.random.default_rng(seed)
    rows = np.c_[TIMES, POSES, JOINTS, TIMES > 1][
        :: random.choice([1, 1, 5, 40]), : len(header) or 8
    ]
    for _ in range(random.integers(3)):
        start, column = random.integers(len(rows)), random.integers(rows.shape[1])
        rows[start : start + random.choice([1, 5, 200]), column] = random.choice(ODD)
    text = write_table(tmp_path / "a.csv", "", rows).read_text()
    (tmp_path / "a.csv").write_text(",".join(header) + "\n" + text, errors="replace")
    read(tmp_path / "a.csv", seed % 5 == 0, **given)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, arrays = tmp_path_factory.mktemp("whole"), {"t": TIMES[::4], "q": JOINTS[::4]}
    write_table(folder / "a.csv", "t,q1,q2,q3,q4", *arrays.values())
    np.savez(folder / "a.npz", **arrays)
    np.save(folder / "a.npy", JOINTS[::4])
    savemat(folder / "a.mat", arrays, do_compression=True)
    for kind in ("mcap", "ros1"):
        Bag(folder / kind, kind).joints(rows=JOINTS[::8], times=TIMES[::8]).save()
    return {f.suffix: f for f in sorted(folder.rglob("*.*")) if f.suffix != ".yaml"}


@fuzz
@given(data=st.data())
def test_damaged_recordings(tmp_path, files, data):
    suffix = data.draw(st.sampled_from(sorted(files)))
    content = bytearray(files[suffix].read_bytes())
    start = data.draw(st.integers(0, len(content)))
    content[start : start + data.draw(st.sampled_from([1, 4, 10**6]))] = data.draw(
        st.binary(max_size=4)
    )
    (tmp_path / f"a{suffix}").write_bytes(content)
    read(tmp_path / f"a{suffix}")


@pytest.fixture(scope="module")
def model():
    return sm.load("g1_raise")


values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["pose", "torus", ""]),
    lambda inner: st.lists(inner, max_size=7),
    max_leaves=10,
)


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
@fuzz
@given(
    key=st.sampled_from(sorted(model_file.Metadata.model_fields)), value=values, cut=st.booleans()
)
def test_the_model_loader_behind_a_good_checksum(tmp_path, key, value, cut, model):
    metadata = model.metadata.model_copy(update={"weights": {}, key: value})
    graph = model.graph[: -1 - len(str(value))] if cut and key == "seed" else model.graph
    (tmp_path / "m.onnx").write_bytes(model_file.pack(graph, metadata))
    with suppress(sm.StableMotionError):
        loaded = sm.load(tmp_path / "m.onnx")
        assert loaded.rollout(loaded.starts, 0.01, 2, seed=0).shape[1:] == (3, loaded.size)

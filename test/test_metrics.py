import numpy as np
from conftest import trained
from hypothesis import given
from hypothesis import strategies as st

from stable_motion.evaluate.audit import audit
from stable_motion.evaluate.metrics import dtw
from stable_motion.model import Model


@given(seed=st.integers(0, 2**32 - 1), rows=st.integers(1, 9), columns=st.integers(1, 9))
def test_dtw_agrees_with_its_recurrence(seed, rows, columns):
    first, second = np.split(np.random.default_rng(seed).normal(size=(rows + columns, 2)), [rows])
    best = np.full((rows + 1, columns + 1), np.inf)
    best[0, 0] = 0.0
    for i, j in np.ndindex(rows, columns):
        before = min(best[i, j], best[i + 1, j], best[i, j + 1])
        best[i + 1, j + 1] = np.linalg.norm(first[i] - second[j]) + before
    assert np.isclose(dtw(first, second), best[-1, -1] / columns)


def test_the_audit_catches_each_kind_of_failure():
    sound = trained("euclidean")

    def problems(step):
        broken = Model(sound.graph, sound.metadata)
        broken.advance = lambda x, dt, _: (step(x, dt), sound.advance(x, dt)[1])
        return " ".join(audit(broken).problems)

    assert "did not arrive" in problems(lambda x, dt: x)
    assert "V rose" in problems(lambda x, dt: x * (1.0 + 0.01 * dt))
    assert "left the box" in problems(lambda x, dt: x * (1.0 + 0.01 * dt))
    assert "top taught speed" in problems(lambda x, dt: 0.5 * x)
    assert "strays" in problems(lambda x, dt: x * (1.0 - dt))
    assert not problems(lambda x, dt: sound.advance(x, dt)[0])

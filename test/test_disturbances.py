import numpy as np
import pytest

import stable_motion as sm
from stable_motion.sim.disturbances import Channel, Scenario, read_scenario


def play(scenario):
    """Rows of time sent, time received and error, for two seconds of states at 1 kHz."""
    channel, rows = Channel(scenario.states, scenario.seed), []
    for now in np.arange(2000) / 1000:
        channel.send(now, now, None, np.zeros(1))
        rows += [(sent, now, error[0]) for _, error, sent in channel.receive(now)]
    return np.array(rows)


def test_state_faults_act_as_stated_within_their_span_and_repeat_with_their_seed():
    fault = {"start": 1.0, "noise": 0.01, "bias": 0.1, "delay": 0.05, "dropout": 0.25}
    rows = play(Scenario(states=[fault]))
    before, during = rows[:1000].T, rows[1000:].T
    assert np.array_equal(before[0], before[1])
    assert not before[2].any()
    assert np.allclose(during[1] - during[0], 0.05, atol=0.0011)
    assert during[2].mean() == pytest.approx(0.1, abs=0.002)
    assert during[2].std() == pytest.approx(0.01, rel=0.1)
    assert len(during[0]) == pytest.approx(0.75 * 950, rel=0.07)
    assert np.array_equal(rows, play(Scenario(states=[fault])))
    assert not np.array_equal(rows, play(Scenario(states=[fault], seed=1)))


def test_pushes_add_up_on_their_link():
    pushes = [{"duration": 2, "force": [1, 0, 0]}, {"start": 1, "duration": 2, "torque": [0, 0, 3]}]
    wrenches = [Scenario(pushes=pushes).wrenches(time, "hand")["hand"] for time in (-1, 1.5, 3)]
    assert np.array_equal(wrenches, [[0] * 6, [1, 0, 0, 0, 0, 3], [0] * 6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pushes: [{force: [1, 2, 3]}]", "`pushes.0.duration` is missing"),
        ("states: [{nois: 1}]", "`states.0.nois` is not a known name"),
        ("states: [", "not YAML"),
    ],
)
def test_a_bad_scenario_names_the_entry(text, message, tmp_path):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(sm.StableMotionError, match=message):
        read_scenario(str(tmp_path / "s.yaml"))

# For the G1's pouring: a ball drifts into the hand's way, and stays there.
obstacles:
  - {start: 0.5, shape: sphere, size: 0.06, position: [0.45, -0.4, 0.24], velocity: [-0.05, 0.04, 0.0], travel: 2.0}

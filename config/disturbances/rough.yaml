# Two pushes, felt through poor sensors. The arm still arrives.
seed: 1
pushes:
  - {start: 1.0, duration: 0.5, force: [0.0, -16.0, 8.0]}
  - {start: 3.0, duration: 0.5, force: [-12.0, 0.0, 25.0]}
states:
  - {noise: 0.001, delay: 0.02, dropout: 0.1}
  - {start: 1.5, duration: 1.0, bias: 0.01}

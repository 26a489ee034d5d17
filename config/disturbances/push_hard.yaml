# A push that a stiff arm yields to, such as the Panda.
pushes:
  - {start: 3.0, duration: 1.0, force: [0.0, 0.0, -70.0]}

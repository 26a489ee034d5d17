# For a second and a half, the arm gets commands that are off, and noisy. It still arrives.
commands:
  - {start: 1.0, duration: 1.5, bias: 0.03, noise: 0.002}

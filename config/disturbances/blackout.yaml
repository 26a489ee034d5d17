# The states cease for a second. The generator brakes, reports `fault`, and stays stopped.
states:
  - {start: 1.5, duration: 1.0, dropout: 1.0}

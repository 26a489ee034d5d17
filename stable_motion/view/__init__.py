"""The browser page, and the picture of a robot that it shares with RViz's markers."""

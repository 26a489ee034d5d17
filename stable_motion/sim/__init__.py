"""Simulated arms, and disturbances for them."""

"""Metrics, the audit, and plots."""

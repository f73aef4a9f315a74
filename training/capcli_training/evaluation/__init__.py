"""Metrics, their tables, and gates on them."""

"""Scoring and backtesting files: in pieces, on several cores, or on a cluster."""

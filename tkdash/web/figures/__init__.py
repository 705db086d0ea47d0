"""Plotly figures, each a pure function of data."""

"""The mathematics, on arrays. docs/methods.md states the formulas."""

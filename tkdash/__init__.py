"""Process monitoring with kernel PLS and PCA. docs/python.md is the reference."""

from tkdash.errors import InputError
lazy from tkdash.historian.reader import read
lazy from tkdash.modeling.fitting import fit
lazy from tkdash.modeling.model import Model, load

__all__ = ["InputError", "Model", "fit", "load", "read"]

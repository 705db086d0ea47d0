"""The tags that move most like one tag."""

import numpy as np
import pandas as pd

_SAMPLE_CELLS, _SAMPLE_ROWS, _FEWEST_ROWS = 2_000_000, 5000, 10


def companions(frame: pd.DataFrame, tag: str, rows: slice) -> pd.Series:
    """The others' rank correlations with it, the strongest first. Ranks shrug off wild readings."""
    known = rows.start + np.flatnonzero(frame[tag].iloc[rows].notna())
    most = min(_SAMPLE_ROWS, _SAMPLE_CELLS // frame.shape[1])
    ranks = frame.iloc[known[:: 1 + len(known) // most]].select_dtypes("number").rank()
    ranks = ranks.loc[:, (ranks.count() >= _FEWEST_ROWS) & (ranks.std() > 0)]
    if tag not in ranks:
        return pd.Series(dtype=float)
    with np.errstate(invalid="ignore", divide="ignore"):
        found = ranks.drop(columns=tag).corrwith(ranks[tag])
    return pd.Series(found.dropna().sort_values(key=np.abs, ascending=False))

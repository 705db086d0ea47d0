"""Other open tools with their usual settings, as functions from training rows to an alarm index.

An index above 1 is an alarm at 99%.
"""

import warnings
from collections.abc import Callable

import bibmon
import numpy as np
import pandas as pd
from process_improve.multivariate import PCA, MCUVScaler
from sklearn.decomposition import PCA as PlainPCA
from sklearn.decomposition import KernelPCA
from sklearn.metrics.pairwise import rbf_kernel

import tkdash

Index = Callable[[pd.DataFrame], np.ndarray]


def tkdash_index(training: pd.DataFrame, quality: list[str]) -> Index:
    model = tkdash.fit(training, quality=quality)

    def index(rows: pd.DataFrame) -> np.ndarray:
        """A standing change counts as flagged, as every verdict but normal does."""
        scores = model.score(rows)
        return scores["health"].mask(scores["verdict"] == "changed", np.inf).to_numpy()

    return index


def _prepared(training: pd.DataFrame, quality: list[str]) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """The peers need constant tags dropped and gaps filled."""
    usable = training.columns[training.std() > 1e-9].drop(quality, errors="ignore")
    return lambda rows: rows[usable].ffill().fillna(training.mean())


def bibmon_index(training: pd.DataFrame, quality: list[str]) -> Index:
    prepare, model = _prepared(training, quality), bibmon.PCA()
    model.fit(prepare(training))

    def index(rows: pd.DataFrame) -> np.ndarray:
        model.predict(prepare(rows))
        return np.asarray(model.SPE_test) / model.limSPE

    return index


def process_improve_index(training: pd.DataFrame, quality: list[str]) -> Index:
    prepare = _prepared(training, quality)
    scaler = MCUVScaler().fit(prepare(training))
    scaled = scaler.transform(prepare(training))
    count = min(int(PlainPCA(0.9).fit(scaled).n_components_), scaled.shape[1] - 1)
    model = PCA(count).fit(scaled)

    def index(rows: pd.DataFrame) -> np.ndarray:
        result = model.diagnose(scaler.transform(prepare(rows)))
        t2 = result.hotellings_t2.iloc[:, -1] / model.hotellings_t2_limit(0.99)
        return np.maximum(t2, (result.spe / model.spe_limit(0.99)) ** 2).to_numpy()

    return index


def kernel_pca_index(training: pd.DataFrame, quality: list[str]) -> Index:
    """scikit-learn has no limits, so T² and Q get the 99% quantiles of the training rows."""
    prepare = _prepared(training, quality)
    mean, deviation = prepare(training).mean(), prepare(training).std()
    rows_kept = ((prepare(training) - mean) / deviation)[:: 1 + len(training) // 2500].to_numpy()
    model = KernelPCA(kernel="rbf", remove_zero_eig=True).fit(rows_kept)
    count = 1 + np.searchsorted(model.eigenvalues_.cumsum(), 0.9 * model.eigenvalues_.sum())
    grand_mean = rbf_kernel(rows_kept).mean()

    def statistics(rows: pd.DataFrame) -> np.ndarray:
        scaled = ((prepare(rows) - mean) / deviation).to_numpy()
        squares = model.transform(scaled)[:, :count] ** 2
        norm = 1 - 2 * rbf_kernel(scaled, rows_kept).mean(axis=1) + grand_mean
        t2 = (squares / model.eigenvalues_[:count]).sum(axis=1)
        return np.column_stack([t2, norm - squares.sum(axis=1)])

    limits = np.quantile(statistics(training), 0.99, axis=0)
    return lambda rows: (statistics(rows) / limits).max(axis=1)


warnings.filterwarnings("ignore", module="bibmon|process_improve")
TOOLS = {
    "tkdash": tkdash_index,
    "bibmon": bibmon_index,
    "process-improve": process_improve_index,
    "KernelPCA": kernel_pca_index,
}

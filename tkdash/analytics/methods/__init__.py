"""The papers' methods. Each is a file that finds subspaces, and a row of `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

lazy from tkdash.analytics.methods import pca, pls, smkpca
lazy from tkdash.analytics.methods.features import Features, Fits

Role = Literal["quality", "process", "common", "specific", "residual"]


class Statistic(NamedTuple):
    name: str
    role: Role
    symbol: str
    title: str
    meaning: str


@dataclass(frozen=True)
class Method:
    label: str
    subspaces: Callable[[list[Features]], list[Fits]]
    """From each mode's features to that mode's subspaces."""
    statistics: tuple[Statistic, ...]
    """A Hotelling T² for each subspace, then the squared prediction error (SPE)."""
    kernel: bool = False
    total: bool = False
    """Whether it has residual components, Ar."""

    @property
    def names(self) -> list[str]:
        return [statistic.name for statistic in self.statistics]

    @property
    def supervised(self) -> bool:
        return self.column("quality") is not None

    @property
    def shared(self) -> bool:
        """Whether the modes share a subspace."""
        return self.column("common") is not None

    def column(self, role: Role) -> int | None:
        return next((at for at, each in enumerate(self.statistics) if each.role == role), None)


_T2 = Statistic("T2", "process", "T²", "Modelled", "Familiar movement, but more of it than usual.")
_Q = Statistic("Q", "residual", "Q", "Unexplained", "The tags no longer move together as they did.")
_PCA = (_T2, _Q)
_PLS = (_T2._replace(role="quality"), _Q)
_TOTAL = (
    Statistic("Ty2", "quality", "Ty²", "Quality-related", "Movement that shifts product quality."),
    Statistic(
        "To2", "process", "To²", "Quality-neutral", "Familiar movement that leaves quality alone."
    ),
    Statistic("Tr2", "process", "Tr²", "Other variation", "Large movement, unrelated to quality."),
    Statistic(
        "Qr", "residual", "Qr", "Unexplained", "A pattern not seen before. It may touch quality."
    ),
)
_SHARED = (
    Statistic("Tc2", "common", "Tc²", "Common", "Movement that all the modes share."),
    Statistic(
        "Ts2", "specific", "Ts²", "Specific", "This mode's own movement. Faint in other modes."
    ),
    Statistic("SPE", "residual", "SPE", "Unexplained", "What this mode's model cannot explain."),
)

# Through lambdas, so that the command line can list the methods without loading NumPy.
METHODS = {
    "tkpls": Method("T-KPLS", lambda modes: pls.fit_total(modes), _TOTAL, kernel=True, total=True),
    "kpls": Method("KPLS", lambda modes: pls.fit(modes), _PLS, kernel=True),
    "tpls": Method("T-PLS", lambda modes: pls.fit_total(modes), _TOTAL, total=True),
    "pls": Method("PLS", lambda modes: pls.fit(modes), _PLS),
    "kpca": Method("KPCA", lambda modes: pca.fit(modes), _PCA, kernel=True),
    "pca": Method("PCA", lambda modes: pca.fit(modes), _PCA),
    "smkpca": Method("SM-KPCA", lambda modes: smkpca.fit(modes), _SHARED, kernel=True),
}

"""The table of methods."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    label: str
    kernel: bool
    supervised: bool
    total: bool = False
    shared: bool = False
    """Whether the modes share a subspace."""

    @property
    def statistics(self) -> tuple[str, ...]:
        """A T² per subspace, then the residual."""
        if self.shared:
            return ("Tc2", "Ts2", "SPE")
        return ("Ty2", "To2", "Tr2", "Qr") if self.total else ("T2", "Q")


METHODS = {
    "tkpls": Method("T-KPLS", kernel=True, supervised=True, total=True),
    "kpls": Method("KPLS", kernel=True, supervised=True),
    "tpls": Method("T-PLS", kernel=False, supervised=True, total=True),
    "pls": Method("PLS", kernel=False, supervised=True),
    "kpca": Method("KPCA", kernel=True, supervised=False),
    "pca": Method("PCA", kernel=False, supervised=False),
    "smkpca": Method("SM-KPCA", kernel=True, supervised=False, shared=True),
}

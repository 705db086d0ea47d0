"""Errors that a user can mend."""


class InputError(ValueError):
    """Input that tkdash cannot use. The message names the cause and the way out."""


class AmbiguityError(InputError):
    """A file that can be read in two ways, and the option of `read` that settles it."""

    def __init__(self, problem: str, option: str, choices: dict[str, str]) -> None:
        ways = " or ".join(f"{value!r} ({meaning})" for value, meaning in choices.items())
        super().__init__(f"{problem} Set {option} to {ways}.")
        self.problem = problem
        self.option = option
        self.choices = choices

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """So that it can come back from a cluster's worker."""
        return type(self), (self.problem, self.option, self.choices)


class NoTableError(InputError):
    """A file or sheet that holds no data, which others read with it may still do."""


_PACKAGES = {
    "psycopg": '"psycopg[binary]"',
    "psycopg2": "psycopg2-binary",
    "MySQLdb": "mysqlclient",
    "cryptography": "asyncua",
    "distributed": '"dask[distributed]"',
}


def missing_package(error: ModuleNotFoundError, what: str) -> InputError:
    module = (error.name or "").partition(".")[0]
    command = f"python -m pip install {_PACKAGES.get(module, module)}"
    return InputError(f"{what} needs {module}. Install it in tkdash's environment: {command}")

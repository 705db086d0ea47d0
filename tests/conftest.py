import os
from pathlib import Path

import pytest

import tkdash
from tkdash.demos import numerical, tennessee_eastman


@pytest.fixture(scope="session")
def public_data():
    """Other people's data, which is not in the repository. Tests that need it skip without it."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TKDASH_PUBLIC_DATA", default))
    if not folder.is_dir():
        pytest.skip("TKDASH_PUBLIC_DATA names no folder")
    return folder


@pytest.fixture(scope="session")
def petrobras_csv():
    return tennessee_eastman.bibmon_folder() / "real_process_data" / "real_process_data.csv"


@pytest.fixture(scope="session")
def tep():
    """A Tennessee Eastman run by its fault, with the paper's tags; None is the training run."""
    columns = [*tennessee_eastman.PROCESS_TAGS, tennessee_eastman.QUALITY]
    return lambda fault: tennessee_eastman.load(fault).frame[columns]


@pytest.fixture
def normal():
    return numerical.simulate(200, seed=0)


@pytest.fixture(scope="session")
def model():
    return tkdash.fit(numerical.simulate(400, seed=0), quality=["y"])

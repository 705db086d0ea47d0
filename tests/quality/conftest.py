import pytest

import tkdash
from tkdash.demos import dryer


@pytest.fixture(scope="session")
def drying():
    return dryer.simulate(4000, seed=0)


@pytest.fixture(scope="session")
def dryer_model(drying):
    specification = {dryer.QUALITY: dryer.SPECIFICATION}
    return tkdash.fit(drying, quality=[dryer.QUALITY], specification=specification)

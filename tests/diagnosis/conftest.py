import pytest

import tkdash
from tkdash.demos.tennessee_eastman import QUALITY
from tkdash.diagnosis.record import Record


@pytest.fixture(scope="session")
def tep_model(tep):
    return tkdash.fit(tep(None), quality=[QUALITY])


@pytest.fixture(scope="session")
def record(tep_model):
    return lambda frame, model=tep_model: Record.of(model, frame)

import pytest

import tkdash


@pytest.fixture
def read(tmp_path):
    """Read the given text, or bytes, as a file."""

    def read(content, name="export.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tkdash.read(path, **options)

    return read

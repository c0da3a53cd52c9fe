import pytest

from noughts.datasets.readers.options import ReadOptions
from noughts.datasets.readers.read import read_data


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a data file. Bad rows are listed, unless `skip_bad` is turned off."""

    def read(content, **options):
        path = tmp_path / "data.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        contents, (findings,) = read_data(path, ReadOptions(**{"skip_bad": True} | options))
        return contents, findings

    return read

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, conformance cases and sample inputs."""
    folder = os.environ.get("EMDSL_DATA")
    if not folder:
        pytest.skip("set EMDSL_DATA to test on the real corpora")
    return Path(folder).resolve()

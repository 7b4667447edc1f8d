import os
from pathlib import Path

import pytest
from hypothesis import settings

# As the commands and the dashboard run. It must be set before NumPy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public files."""
    folder = os.environ.get("VEILFLOW_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("VEILFLOW_DATA does not name the folder of real data files")
    return Path(folder).resolve()

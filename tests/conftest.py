import os
from unittest.mock import patch

import matplotlib as mpl
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

os.environ.setdefault("OMP_NUM_THREADS", "1")  # t-SNE's threads stall when tests run side by side
mpl.use("agg")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis also draws the literals of all imported project modules, and has no setting against it. Examples
# would then depend on the tests that ran earlier in the same process.
patch.object(providers, "_get_local_constants", lambda: providers._local_constants).start()


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")

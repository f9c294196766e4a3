import os
import signal
import tempfile

import psutil
import pytest
import safefit
from hypothesis import settings

# Before any test module imports Keras, which writes its settings there.
_keras_home = tempfile.TemporaryDirectory(prefix="keras-")
os.environ["KERAS_HOME"] = _keras_home.name
os.environ.pop("SAFEFIT_CACHE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")
# These use POSIX signals, limits and shells.
_POSIX = (
    "deaths",
    "recovery",
    "any_code",
    "guard",
    "steps",
    "exactness",
    "lost_work",
    "hidden_state",
    "random_programs",
    "map",
    "places",
    "elsewhere",
)
collect_ignore_glob = [f"*/test_{name}.py" for name in _POSIX] if os.name == "nt" else []


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = os.environ["LOCALAPPDATA"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["PYTHONPATH"] = os.path.dirname(safefit.__path__[0])
    # pytest redirects the output of this process itself. The guard is tested in sessions of its own.
    os.environ["SAFEFIT_GUARD"] = "off"
    # A shell's background jobs inherit "ignore", which would hide the tests' Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    safefit.safe_stop_workers()
    assert [child for child in psutil.Process().children() if "_launch.py" in str(child.cmdline())] == []


@pytest.fixture
def own_worker():
    """For a test that leaves a fault, or a cure, in the worker."""
    yield
    safefit.safe_stop_workers()


_FIRST, *_OTHERS = os.environ.get("SAFEFIT_TEST_KERAS", "keras,tf_keras").split(",")


@pytest.fixture(params=[_FIRST, *(pytest.param(k, marks=pytest.mark.slow) for k in _OTHERS)], scope="session")
def keras(request):
    import importlib

    return importlib.import_module(request.param)


@pytest.fixture(scope="session")
def keras3():
    module = pytest.importorskip("keras")
    if not module.__version__.startswith("3"):
        pytest.skip("needs Keras 3")
    return module

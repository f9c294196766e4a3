import pytest
from stacks import LEGACY, REPOSITORY, python, run


@pytest.fixture(autouse=True)
def _private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("KERAS_HOME", str(tmp_path / "keras"))
    monkeypatch.chdir(tmp_path)  # nGraph leaves a dump where it fails.


@pytest.fixture(scope="session")
def old_r(tmp_path_factory):
    """Runs R 4.0.5 with reticulate 1.28 and TensorFlow 2.6, and with safefit installed."""
    library, tools = tmp_path_factory.mktemp("library"), LEGACY / "r4.0" / "bin"
    installed = run([tools / "R", "CMD", "INSTALL", "--no-docs", f"--library={library}", REPOSITORY])
    assert installed.returncode == 0, installed.stderr

    def rscript(*arguments, **env):
        chosen = {"R_LIBS": str(library), "RETICULATE_PYTHON": python("tf2.6")}
        done = run([tools / "Rscript", *arguments], **chosen, **env)
        return done.returncode, done.stdout + done.stderr

    return rscript

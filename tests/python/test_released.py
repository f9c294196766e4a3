"""What an earlier release stored still opens. Each release is taken from git and really run."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import safefit
from models import X, Y, noisy, state
from safefit._runs import directory

HERE = Path(__file__).parent
LAST_COMMIT_OF_FORMAT = {1: "d3f0c8abe0f59813298c4ca8caabc848040cf86b"}
CRASH = """
import sys, keras, safefit
from faults import Fault
from models import X, Y, noisy
model = noisy(keras)
model.fault = Fault("SIGABRT", [(2, 1)], once=sys.argv[1])
stopping = keras.callbacks.EarlyStopping("loss", patience=9)
safefit.safe_fit(model, X, Y, epochs=3, callbacks=[stopping], verbose=0)
"""


@pytest.mark.usefixtures("own_worker")
@pytest.mark.parametrize("number", range(1, directory.FORMAT))
@pytest.mark.slow
def test_a_crashed_run_of_an_earlier_format_resumes(keras3, number, tmp_path, monkeypatch):
    commit = LAST_COMMIT_OF_FORMAT[number]
    archive = subprocess.run(["git", "archive", commit, "python"], cwd=HERE.parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the git history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    Path("safefit.yml").write_text("on_crash: stop\nrun_dir: runs\n")
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [tmp_path / "python", HERE]))}
    crashed = subprocess.run([sys.executable, "-c", CRASH, tmp_path], env=env, capture_output=True, text=True)
    assert "SafefitCrash" in crashed.stderr
    (folder,) = Path("runs").iterdir()
    assert directory.read_record(folder)["format"] == number

    model, history = safefit.safe_resume(folder)
    expected = noisy(keras3)
    assert history.history == expected.fit(X, Y, epochs=3, verbose=0).history
    assert state(model) == state(expected)

import subprocess
import sys

import pytest
import safefit
from safefit._dialect import R
from safefit._doctor import findings, requirements


@pytest.mark.slow
def test_a_healthy_machine_has_no_failure(capsys):
    checkup = safefit.doctor()
    trained = [finding.check.split()[0] for finding in checkup.findings if "on the CPU" in finding.check]
    assert (checkup.ok, trained) == (True, ["Dense", "Convolutional", "Recurrent", "XLA"])
    assert "[ ok ] XLA model on the CPU" in capsys.readouterr().out
    safefit.safe_run(print)
    assert "[ ok ] XLA model on the CPU" in safefit.safe_report()


def test_it_survives_a_tensorflow_that_is_absent_or_dies(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = next(tmp_path.glob("*/python"))

    def failures():
        return [(f.check, f.cause) for f in safefit.doctor(python).findings if f.status == "fail"]

    assert failures() == [("TensorFlow", "python-environment")]
    (next(tmp_path.rglob("site-packages")) / "tensorflow.py").write_text("import os; os.kill(os.getpid(), 4)")
    assert failures() == [("Importing TensorFlow", "illegal-instruction")]


def on_windows(version="2.6.0", **facts):
    facts = {
        "system": {"name": "Windows"},
        "packages": {"tensorflow": version},
        "driver_cuda": 11020,
        "ptxas": "ptxas",
        "libdevice": "cuda",
        **facts,
    }
    return [f for f in findings.cuda(facts, requirements.of(version), R) if f.status != "ok"]


@pytest.mark.parametrize(
    ("facts", "cause", "words"),
    [
        ({"version": "2.15.0"}, "gpu-not-used", "2.10 was the last"),
        ({"is_cuda_build": False}, "gpu-not-used", "without CUDA"),
        ({"driver_cuda": 10020}, "driver-problem", "too old"),
        (
            {"missing_libraries": {"cudart64_110.dll": ""}, "runtimes": ["cudart64_102.dll"]},
            "cuda-version-mismatch",
            "needs CUDA 11.2 and cuDNN 8.1, but CUDA 10.2",
        ),
        (
            {"missing_libraries": {"cudnn_ops_infer64_8.dll": ""}},
            "cuda-library-missing",
            "cudnn_ops_infer64_8.dll",
        ),
        (
            {"missing_libraries": {"zlibwapi.dll": ""}, "cudnn_version": 8301},
            "cuda-library-missing",
            "zlibwapi.dll",
        ),
        ({"cudnn_version": 8005}, "cuda-version-mismatch", "8.0 loads"),
        ({"ptxas": None}, "xla-toolchain-missing", 'tf_settings(cuda_dir = "cuda")'),
    ],
)
def test_each_fault_of_a_cuda_installation_is_found(facts, cause, words):
    (finding,) = on_windows(**facts)
    assert (finding.cause, words in str(finding)) == (cause, True)


def test_old_cudnn_needs_no_zlib():
    assert on_windows(missing_libraries={"zlibwapi.dll": ""}, cudnn_version=8100) == []


def test_library_names_by_version_and_system():
    assert {"cudart64_110.dll", "cublasLt64_11.dll", "cudnn_cnn_train64_8.dll"} < set(
        requirements.library_names(requirements.of("2.10.1"), windows=True)
    )
    assert "libcudnn_graph.so.9" in requirements.library_names(requirements.of("2.22.0"), windows=False)
    assert requirements.cudnn_version(91002) == (9, 10)


@pytest.mark.parametrize(
    ("gpu", "status"),
    [
        ({"capability": [7, 5]}, "ok"),
        ({"capability": [5, 0]}, "fail"),
        ({"capability": [12, 0]}, "warn"),
        ({"capability": [8, 6], "total": 8e9, "free": 1e8}, "warn"),
    ],
)
def test_a_gpu_is_held_against_the_build(gpu, status):
    facts = {"nvml": {"gpus": [{"name": "G", **gpu}]}, "capabilities": [60, 70, 80, 89, 90]}
    assert [finding.status for finding in findings.hardware(facts)] == [status]

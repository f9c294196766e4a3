"""Train Keras models in a worker process, so that a native crash cannot take your session along."""

from ._api import (
    diagnose,
    safe_evaluate,
    safe_fit,
    safe_fit_bg,
    safe_last_run,
    safe_mode,
    safe_predict,
    safe_resume,
    safe_run,
    safe_stop_workers,
    with_safe_mode,
)
from ._config.options import Control, Settings
from ._diagnosis.diagnosis import Diagnosis
from ._investigate import bisect, compare, doctor, safe_report
from ._runs.record import Run
from ._version import VERSION as __version__
from .errors import (
    SafefitCrash,
    SafefitError,
    SafefitJobError,
    SafefitRecovered,
    SafefitTimeout,
    SafefitWarning,
)

__all__ = [
    "Control",
    "Diagnosis",
    "Run",
    "SafefitCrash",
    "SafefitError",
    "SafefitJobError",
    "SafefitRecovered",
    "SafefitTimeout",
    "SafefitWarning",
    "Settings",
    "__version__",
    "bisect",
    "compare",
    "diagnose",
    "doctor",
    "safe_evaluate",
    "safe_fit",
    "safe_fit_bg",
    "safe_last_run",
    "safe_mode",
    "safe_predict",
    "safe_report",
    "safe_resume",
    "safe_run",
    "safe_stop_workers",
    "with_safe_mode",
]

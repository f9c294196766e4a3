"""Train Keras models in a worker process, so that a native crash cannot take your session along."""

from ._api import (
    diagnose,
    safe_evaluate,
    safe_fit,
    safe_last_run,
    safe_mode,
    safe_predict,
    safe_run,
    safe_stop_workers,
    with_safe_mode,
)
from ._config.options import Control, Settings
from ._diagnosis.diagnosis import Diagnosis
from ._runs.record import Run
from ._version import VERSION as __version__  # noqa: N811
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
    "diagnose",
    "safe_evaluate",
    "safe_fit",
    "safe_last_run",
    "safe_mode",
    "safe_predict",
    "safe_run",
    "safe_stop_workers",
    "with_safe_mode",
]

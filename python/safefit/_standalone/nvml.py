"""What NVIDIA's management library says of the driver and its GPUs."""

from typing import Any, Dict


def read() -> Dict[str, Any]:
    import pynvml

    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        absent = error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND
        return {"gpus": [], "error": None if absent else str(error)}
    try:
        handles = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        gpus = [_describe(pynvml, handle) for handle in handles]
        return {"driver": pynvml.nvmlSystemGetDriverVersion(), "gpus": gpus, "error": None}
    except pynvml.NVMLError as error:
        return {"gpus": [], "error": str(error)}
    finally:
        pynvml.nvmlShutdown()


def _describe(pynvml: Any, handle: Any) -> Dict[str, Any]:
    try:
        memory = pynvml.nvmlDeviceGetMemoryInfo(handle)
        total, free = memory.total, memory.free
    except pynvml.NVMLError:  # GPUs that share the host's memory report none.
        total = free = None
    return {
        "name": pynvml.nvmlDeviceGetName(handle),
        "uuid": pynvml.nvmlDeviceGetUUID(handle),
        "capability": list(pynvml.nvmlDeviceGetCudaComputeCapability(handle)),
        "total": total,
        "free": free,
    }

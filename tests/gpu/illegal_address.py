"""Makes the GPU write to an address that does not exist, as a faulty kernel would."""

import ctypes

# The driver compiles this for any GPU, so no CUDA toolkit is needed.
_KERNEL = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry stray() {
  .reg .b64 %address;
  .reg .b32 %value;
  mov.b64 %address, 16;
  mov.b32 %value, 1;
  st.global.u32 [%address], %value;
  ret;
}
"""
_ILLEGAL_ADDRESS = 700


def strike():
    """The frameworks share the GPU's primary context, so their next operation meets the fault."""
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    statuses = [
        cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0),
        cuda.cuCtxSetCurrent(context),
        cuda.cuModuleLoadData(ctypes.byref(module), _KERNEL),
        cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"stray"),
        cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None),
        cuda.cuCtxSynchronize(),
    ]
    assert statuses == [0, 0, 0, 0, 0, _ILLEGAL_ADDRESS], statuses

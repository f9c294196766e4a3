# What each official GPU build needs. An entry holds from its version until the next one.
# Sources: TensorFlow's tested build configurations, and the cuda_config.h in each wheel.
# `libraries` gives the number in each library's file name.
- {from: "1.13", cuda: "10.0", cudnn: "7.4", libraries: {cudart: "10.0", cublas: "10.0", cusolver: "10.0", cudnn: "7"}}
- from: "2.1"
  cuda: "10.1"
  cudnn: "7.6"
  libraries: {cudart: "10.1", cublas: "10", cufft: "10", curand: "10", cusolver: "10", cusparse: "10", cudnn: "7"}
- from: "2.4"
  cuda: "11.0"
  cudnn: "8.0"
  libraries: {cudart: "11.0", cublas: "11", cublasLt: "11", cufft: "10", curand: "10", cusolver: "10", cusparse: "11", cudnn: "8"}
- from: "2.5"
  cuda: "11.2"
  cudnn: "8.1"
  libraries: &cuda11
    {cudart: "11.0", cublas: "11", cublasLt: "11", cufft: "10", curand: "10", cusolver: "11", cusparse: "11", cudnn: "8"}
- {from: "2.12", cuda: "11.8", cudnn: "8.6", libraries: *cuda11}
- {from: "2.14", cuda: "11.8", cudnn: "8.7", libraries: *cuda11}
- from: "2.15"
  cuda: "12.2"
  cudnn: "8.9"
  libraries: &cuda12 {cudart: "12", cublas: "12", cublasLt: "12", cufft: "11", cusolver: "11", cusparse: "12", cudnn: "8"}
- {from: "2.16", cuda: "12.3", cudnn: "8.9", libraries: *cuda12}
- {from: "2.18", cuda: "12.5", cudnn: "9.3", libraries: {<<: *cuda12, cudnn: "9"}}
- {from: "2.22", cuda: "12.5", cudnn: "9.10", libraries: {<<: *cuda12, cudnn: "9"}}

#pragma once

/// Marks a function that is written once and runs on both the CPU and the GPU.
#ifdef __CUDACC__
#define FL_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define FL_HOST_DEVICE inline
#endif

#pragma once

// Code marked with these is written once. nvcc compiles it for the GPU alone, and the host's
// compiler for the CPU alone. In integers, the two give the same results to the bit.
// FL_NO_UNROLL is for large kernels, whose speed the instruction cache limits.
#ifdef __CUDACC__
#define FL_CODE __device__ __forceinline__
#define FL_TABLE static __device__ constexpr
#define FL_UNROLL _Pragma("unroll")
#define FL_NO_UNROLL _Pragma("unroll 1")
#else
#define FL_CODE inline
#define FL_TABLE inline constexpr
#define FL_UNROLL
#define FL_NO_UNROLL
#endif

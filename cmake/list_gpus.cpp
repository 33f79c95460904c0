// Prints the architecture of each GPU, such as sm_86, and nothing if there is no working driver.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>

int main() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) return 0;
  const auto start = reinterpret_cast<decltype(&cuInit)>(dlsym(driver, "cuInit"));
  const auto get_device = reinterpret_cast<decltype(&cuDeviceGet)>(dlsym(driver, "cuDeviceGet"));
  const auto get_attribute =
      reinterpret_cast<decltype(&cuDeviceGetAttribute)>(dlsym(driver, "cuDeviceGetAttribute"));
  if (start(0) != CUDA_SUCCESS) return 0;

  CUdevice device = 0;
  for (int ordinal = 0; get_device(&device, ordinal) == CUDA_SUCCESS; ++ordinal) {
    int major = 0;
    int minor = 0;
    get_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    get_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    std::printf("sm_%d%d\n", major, minor);
  }
}

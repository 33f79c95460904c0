/* As much of NVIDIA's driver as lists GPUs. GPUS holds their architectures, as in "86 120". */

#include <stdlib.h>

enum { success = 0, no_device = 100, invalid_device = 101, compute_capability_major = 75 };

static int architecture_of(int ordinal) {
  char* rest = getenv("GPUS");
  long architecture = 0;
  for (int i = 0; i <= ordinal; ++i) architecture = strtol(rest, &rest, 10);
  return (int)architecture;
}

int cuInit(unsigned flags) {
  (void)flags;
  return architecture_of(0) ? success : no_device;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return architecture_of(ordinal) ? success : invalid_device;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int architecture = architecture_of(device);
  *value = attribute == compute_capability_major ? architecture / 10 : architecture % 10;
  return success;
}

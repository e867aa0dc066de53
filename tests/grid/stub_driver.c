/* Just enough of NVIDIA's driver for the BOINC client to report one card. It runs nothing. */
#include <stddef.h>
#include <string.h>

#define MEMORY ((size_t)4 << 30)
enum { COMPUTE_CAPABILITY_MAJOR = 75 };

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strncpy(name, "Stub GPU", room); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == COMPUTE_CAPABILITY_MAJOR ? 8 : 6; return 0; }
int cuDeviceComputeCapability(int *major, int *minor, int device) { *major = 8; *minor = 6; return 0; }
int cuDeviceTotalMem(size_t *bytes, int device) { *bytes = MEMORY; return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return cuDeviceTotalMem(bytes, device); }
int cuCtxCreate(void **context, unsigned flags, int device) { *context = NULL; return 0; }
int cuCtxDestroy(void *context) { return 0; }
int cuMemAlloc(unsigned *pointer, size_t bytes) { *pointer = 1; return 0; }
int cuMemFree(unsigned pointer) { return 0; }
int cuMemGetInfo(size_t *available, size_t *total) { *available = *total = MEMORY; return 0; }
int cuMemGetInfo_v2(size_t *available, size_t *total) { return cuMemGetInfo(available, total); }

/* What Dojo asks of libcuda.so.1 to find out whether there is a GPU. */
#include <stdio.h>

int cuInit(unsigned flags) { return (int)flags; }

int cuDeviceGetName(char* name, int room, int device) {
  snprintf(name, (size_t)room, "a stand-in");
  return device;
}

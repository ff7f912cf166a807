/* Calls a built library from C. From the repository's root:
 *
 *     dojo build examples/softmax.dojo -o out
 *     cc -O2 -fopenmp -Iout examples/c/main.c out/softmax.c -lm -o softmax && ./softmax
 */
#include <stdio.h>

#include "softmax.h"

int main(void) {
  const float x[2][3] = {{1, 2, 3}, {0, 0, 0}};
  float y[2][3];

  const int code = softmax(&x[0][0], &y[0][0], 2, 3);
  if (code != 0) {
    fprintf(stderr, "softmax: %s\n", softmax_error_string(code));
    return 1;
  }
  for (int row = 0; row < 2; ++row) {
    printf("%.3f %.3f %.3f\n", y[row][0], y[row][1], y[row][2]);
  }
  return 0;
}

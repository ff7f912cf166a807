// Builds a kernel while the program runs, and calls it. docs/cpp.md shows how to compile this.
#include <dojo/dojo.h>

#include <cstdio>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s examples/softmax.dojo\n", argv[0]);
    return 2;
  }
  try {
    dojo::Options options;
    options.sizes = {{"M", 3}};
    const dojo::Kernel softmax = dojo::Kernel::from_file(argv[1], options);

    const std::vector<float> x{1, 2, 3, 0, 0, 0};
    std::vector<float> y(x.size());
    softmax({{x.data(), {2, 3}}, {y.data(), {2, 3}}});
    std::printf("%.3f %.3f %.3f\n%.3f %.3f %.3f\n", y[0], y[1], y[2], y[3], y[4], y[5]);
  } catch (const dojo::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}

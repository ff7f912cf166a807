// dojo-worker, which lies beside the C++ library and the Python module. The command is its own.
#include <cstdio>

#include "backend/worker/serve.h"
#include "backend/worker/worker.h"

int main(int argc, char** argv) {
  if (argc == 3 && argv[1] == dojo::worker::kServeFlag) return dojo::worker::serve(argv[2]);
  std::fputs("dojo-worker: only Dojo starts this program\n", stderr);
  return 2;
}

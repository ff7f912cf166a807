// Returns the operations done. Each chain starts differently and is used at the end, or GCC would
// fold them into one.

typedef ELEMENT vector __attribute__((vector_size(VECTOR_BYTES)));

static volatile vector seed;

double probe(int64_t steps) {
  double operations = 0;
#pragma omp parallel num_threads(team()) reduction(+ : operations)
  {
    const vector scale = seed + 1, shift = seed + 1;
    vector chains[CHAINS];
#pragma GCC unroll 32
    for (int c = 0; c < CHAINS; ++c) chains[c] = seed + (ELEMENT)c;
    for (int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll 32
      for (int c = 0; c < CHAINS; ++c) chains[c] = chains[c] * scale + shift;
    }
#pragma GCC unroll 32
    for (int c = 1; c < CHAINS; ++c) chains[0] += chains[c];
    const vector total = chains[0];
    __asm__ volatile("" : : "m"(total));
    operations += 2.0 * steps * CHAINS * (VECTOR_BYTES / sizeof(ELEMENT));
  }
  return operations;
}

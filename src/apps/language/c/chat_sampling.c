// Chooses a token from logits, for a standalone library.

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  float temperature;
  float top_p;
  uint64_t state;
} dojo_sampler;

/* SplitMix64. */
static double dojo_sampler_fraction(dojo_sampler *sampler) {
  uint64_t bits = sampler->state += 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
  return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

static double dojo_sampler_mass(const float *weights, int32_t count, float least) {
  double mass = 0;
  for (int32_t token = 0; token < count; ++token) mass += weights[token] >= least ? weights[token] : 0;
  return mass;
}

/* The greatest weight such that those no smaller have `share` of the mass. Positive floats are in
   the order of their bits, so it is found a bit at a time. */
static float dojo_sampler_cut(const float *weights, int32_t count, float share) {
  const double needed = share * dojo_sampler_mass(weights, count, 0);
  uint32_t found = 0;
  float cut = 0;
  for (uint32_t bit = 1u << 29; bit >= 1u << 10; bit >>= 1) {
    const uint32_t bits = found | bit;
    float trial;
    memcpy(&trial, &bits, sizeof trial);
    if (trial > 1 || dojo_sampler_mass(weights, count, trial) < needed) continue;
    found = bits;
    cut = trial;
  }
  return cut;
}

/* It overwrites the logits. -1 if one is NaN, or the largest is infinite. */
static int32_t dojo_sampler_choose(dojo_sampler *sampler, float *logits, int32_t count) {
  int32_t best = 0;
  for (int32_t token = 0; token < count; ++token) {
    if (isnan(logits[token])) return -1;
    if (logits[token] > logits[best]) best = token;
  }
  const float top = logits[best];
  if (isinf(top)) return -1;
  if (!(sampler->temperature > 0)) return best;
  for (int32_t token = 0; token < count; ++token) {
    logits[token] = expf((logits[token] - top) / sampler->temperature);
  }
  const float cut = sampler->top_p < 1 ? dojo_sampler_cut(logits, count, sampler->top_p) : 0;
  double rest = dojo_sampler_fraction(sampler) * dojo_sampler_mass(logits, count, cut);
  for (int32_t token = 0; token < count; ++token) {
    if (logits[token] >= cut && (rest -= logits[token]) < 0) return token;
  }
  return best;
}

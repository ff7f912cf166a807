// The unoptimised program as machine code: far quicker than the reference, but with no bound on its
// errors. Runs with disturbed roundings show how far those can move each result.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "backend/run/plain/host.h"
#include "backend/run/shared_object.h"
#include "core/interpreter/arguments.h"
#include "core/ir/program.h"

namespace dojo::plain {

struct Noise {
  /// In units in the last place. The opposite sign mirrors every draw.
  double amplitude = 0;
  std::uint64_t seed = 0;
};

struct RunResult {
  /// No subscript was out of bounds, nothing was raised, and each `while` ended in time.
  bool finished = true;
  /// The most steps that a `while` took.
  std::int64_t steps = 0;
  bool overflowed = false;
  bool underflowed = false;
  /// Some operation made a NaN or an infinity, as opposed to passing one on.
  bool left_its_domain = false;
  /// Which ran, by the numbers of printer.h.
  std::vector<unsigned char> branches;
};

/// It is compiled when it is first run.
class PlainProgram {
 public:
  /// The program must outlive this. `is_long` says that optimising its C will pay.
  PlainProgram(const Program& program, bool is_long) : program_(program), is_long_(is_long) {}

  /// With noise, temporaries also start with other bytes, so what is read unwritten changes too.
  RunResult run(const Arguments& arguments, const Noise& noise = {},
                std::int64_t most_steps = 1000);

 private:
  using Entry = int (*)(const PlainHost*);

  Entry compiled(bool is_noisy);

  const Program& program_;
  bool is_long_;
  std::vector<SharedObject> code_;
  std::array<Entry, 2> entries_{};
  std::map<int, Array> temporaries_;
};

}  // namespace dojo::plain

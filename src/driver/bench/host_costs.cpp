#include "driver/bench/host_costs.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "backend/lower/lower.h"
#include "backend/run/check.h"
#include "backend/run/compile.h"
#include "backend/run/timing.h"
#include "core/moves/move.h"
#include "frontend/notation/read.h"

namespace dojo {
namespace {

constexpr std::string_view kProbes =
#include "probes.dojo.inc"
    ;

constexpr double kSecondsOfAProbe = 0.15;
constexpr std::int64_t kMostBytesOfAProbe = std::int64_t{512} << 20;

/// Times its probes in turn, so that a disturbance falls on all alike.
class Prober {
 public:
  explicit Prober(const Target& target)
      : target_(target), lanes_(target.vector_bytes / byte_size(Type::F32)) {}

  std::int64_t lanes() const { return lanes_; }

  /// Each step of the kernel does `units` of what is measured.
  void add(const std::string& name, const std::string& kernel, Sizes sizes, double units) {
    const Program program = open_all(read_probe(kernel));
    const CSource source = emit_c(lower(program, target_), target_, kernel);
    const Binary binary = compile_c(find_compiler(target_), source, kernel, target_);
    const Library& library =
        libraries_.emplace_back(SharedObject::copy_of(binary.bytes), kernel, program);
    const Arguments& arguments = arguments_.emplace_back(ones_for(program, sizes));
    tasks_.push_back({BoundCall(library, arguments)});
    probes_.emplace_back(name, units * static_cast<double>(sizes.at("STEPS")));
  }

  void add_lines(const std::string& name, std::int64_t bytes) {
    const std::int64_t row = 8 * target_.vector_bytes;
    const std::int64_t rows = std::min(bytes, kMostBytesOfAProbe) / row;
    const std::int64_t steps = std::max<std::int64_t>(1, 16 * target_.l2_bytes / bytes);
    add(name, "lines", {{"N", rows}, {"STEPS", steps}},
        static_cast<double>(rows * row) / target_.cache_line_bytes);
  }

  /// The seconds of one unit of each.
  std::map<std::string, double> run() const {
    const std::vector<Timing> timings = time_interleaved(tasks_, kSecondsOfAProbe);
    std::map<std::string, double> seconds;
    for (std::size_t at = 0; at < probes_.size(); ++at) {
      seconds[probes_[at].first] = timings[at].best / probes_[at].second;
    }
    return seconds;
  }

 private:
  /// A mark takes only a number.
  Program read_probe(const std::string& kernel) const {
    const std::string_view onwards = kProbes.substr(kProbes.find("kernel " + kernel + "("));
    std::string text(onwards.substr(0, onwards.find("\n\n")));
    for (const auto& [word, number] : Sizes{{"LANES", lanes_}, {"FOUR", 4 * lanes_}}) {
      for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word)) {
        text.replace(at, word.size(), std::to_string(number));
      }
    }
    return read_program(text + '\n');
  }

  /// Pages that were never written would all be one page.
  static Arguments ones_for(const Program& program, const Sizes& sizes) {
    Arguments arguments{sizes};
    for (const Parameter& parameter : program.parameters) {
      if (parameter.role == Role::Size) continue;
      std::vector<std::int64_t> shape;
      for (const Index& extent : parameter.buffer.shape) {
        shape.push_back(evaluate(extent, sizes).value());
      }
      const Array& array = arguments.arrays[parameter.buffer.name] =
          Array::zeros(parameter.buffer.type, shape);
      if (is_float(array.type()))
        std::fill_n(reinterpret_cast<float*>(array.data()), array.count(), 1.0F);
    }
    return arguments;
  }

  const Target& target_;
  std::int64_t lanes_;
  std::deque<Library> libraries_;
  std::deque<Arguments> arguments_;
  std::vector<TimedTask> tasks_;
  std::vector<std::pair<std::string, double>> probes_;
};

std::map<std::string, double> probe_seconds(const Target& target) {
  Prober prober(target);
  const auto lanes = static_cast<double>(prober.lanes());
  const Sizes long_run{{"STEPS", 20'000}};
  const Sizes short_run{{"STEPS", 200}};
  prober.add("operation", "arithmetic", long_run, 12);
  prober.add("latency", "chain", long_run, 1);
  prober.add("store", "stores", short_run, 64 * 4);
  prober.add("broadcast", "broadcasts", short_run, 64 * 12);
  prober.add("strided", "strides", short_run, 64 * 4 * lanes);
  prober.add("gathered", "gathers", short_run, 64 * 4 * lanes);
  prober.add("transposed", "squares", short_run, 16 * lanes);
  prober.add("joined", "joins", short_run, 64);
  prober.add_lines("l2", target.l2_bytes / 2);
  prober.add_lines("l3", std::min(4 * target.l2_bytes, target.l3_bytes / 2));
  prober.add_lines("memory", 8 * target.l3_bytes);
  return prober.run();
}

/// Few enough values that another run mostly gives the same ones, and so the same code.
double to_half_octave(double cycles) {
  const double stepped = std::exp2(std::round(2 * std::log2(std::max(cycles, 0.25))) / 2);
  return std::round(100 * stepped) / 100;
}

}  // namespace

Target with_measured_costs(Target target) {
  const std::map<std::string, double> seconds = probe_seconds(target);
  // Only ratios matter, so a cycle is whatever makes the arithmetic as quick as the target says.
  const double cycle = seconds.at("operation") * target.operations_per_cycle;
  const double load = cycle / target.loads_per_cycle;
  const auto in = [&](double unit, const char* probe) {
    return to_half_octave(seconds.at(probe) / unit);
  };
  Costs& costs = target.costs;
  costs.float_latency = in(cycle, "latency");
  costs.store = in(cycle, "store");
  costs.broadcast = in(load, "broadcast");
  costs.strided_lane = in(load, "strided");
  costs.gathered_lane = in(load, "gathered");
  costs.transposed_vector = in(cycle, "transposed");
  costs.joining_lanes = in(cycle, "joined");
  costs.l2_line = in(cycle, "l2");
  costs.l3_line = in(cycle, "l3");
  costs.memory_line = in(cycle, "memory");
  return target;
}

}  // namespace dojo

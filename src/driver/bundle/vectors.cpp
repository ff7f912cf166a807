#include "driver/bundle/vectors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <set>

#include "backend/run/check.h"
#include "backend/run/check/inputs.h"
#include "driver/bench/bench.h"
#include "support/text.h"

namespace dojo::bundle {
namespace {

constexpr std::int64_t kLongestWholeInput = 65'536;
/// A prime, so that no two rows of a large input are alike.
constexpr std::int64_t kPatternLength = 4093;
constexpr std::int64_t kSamples = 1024;

/// Of an output's largest magnitude: what reordered sums and other roundings may change.
double relative_tolerance(Type type) {
  if (type == Type::BF16) return 3e-2;
  if (type == Type::F16) return 4e-3;
  if (type == Type::F64) return 1e-6;
  return type == Type::F32 ? 1e-4 : 0;
}

/// The standard's distributions differ between libraries, but its engines do not.
double signed_fraction(std::mt19937_64& random) {
  return std::ldexp(static_cast<double>(random() >> 11U), -52) - 1;
}

Array pattern_of(const Array& input, bool keeps_whole) {
  // Indices must stay valid.
  const bool may_index = input.type() == Type::I32 || input.type() == Type::I64;
  const bool is_cut = !keeps_whole && !may_index && input.count() > kLongestWholeInput;
  const Array pattern(input.type(), {is_cut ? kPatternLength : input.count()});
  if (pattern.bytes() > 0) std::memcpy(pattern.data(), input.data(), pattern.bytes());
  return pattern;
}

void repeat_into(const Array& input, const Array& pattern) {
  for (std::size_t done = 0; done < input.bytes(); done += pattern.bytes()) {
    std::memcpy(input.data() + done, pattern.data(),
                std::min(pattern.bytes(), input.bytes() - done));
  }
}

Arguments run_vector(const Library& library, const TestVector& vector) {
  const Program& program = library.program();
  Arguments arguments;
  for (const std::string& size : program.all_sizes()) {
    if (!vector.sizes.contains(size)) fail("it has no value for the size {}", size);
    arguments.sizes[size] = vector.sizes.at(size);
  }
  if (!accepts(program, arguments.sizes)) fail("its sizes do not meet the requirements");
  for (const Parameter& parameter : program.parameters) {
    if (parameter.role == Role::Size) continue;
    const Buffer& buffer = parameter.buffer;
    const Array& array = arguments.arrays[buffer.name] =
        Array::zeros(buffer.type, check::shape_at(buffer, arguments.sizes));
    if (parameter.role == Role::Result || array.count() == 0) continue;
    const auto pattern = vector.patterns.find(buffer.name);
    if (pattern == vector.patterns.end() || pattern->second.type() != buffer.type ||
        pattern->second.count() == 0) {
      fail("it has no {} values for {}", type_name(buffer.type), printable(buffer.name));
    }
    repeat_into(array, pattern->second);
  }
  if (const int code = library.call(arguments); code != 0) fail("{}", library.error_string(code));
  return arguments;
}

/// Its floats differ in their last few bits.
TestVector nudged(TestVector vector, std::mt19937_64& random) {
  for (auto& [name, pattern] : vector.patterns) {
    if (!is_float(pattern.type())) continue;
    pattern = pattern.clone();
    const double step =
        relative_tolerance(pattern.type()) / (byte_size(pattern.type()) < 4 ? 4 : 200);
    for (std::int64_t position = 0; position < pattern.count(); ++position) {
      pattern.set_real(position, pattern.real(position) * (1 + (step * signed_fraction(random))));
    }
  }
  return vector;
}

/// The tolerance grows with what the nudge did, so an ill-conditioned program still passes.
Expected sample_of(const Array& output, const Array& other, bool has_floats,
                   std::mt19937_64& random) {
  constexpr double kNudgesAllowed = 8;
  std::set<std::int64_t> places;
  for (std::int64_t number = 0; number < std::min(kSamples, output.count()); ++number) {
    const bool is_drawn = output.count() > kSamples && number > 0;
    places.insert(is_drawn ? static_cast<std::int64_t>(random() % output.count())
                           : output.count() - 1 - number);
  }
  std::erase_if(places, [&](std::int64_t place) {
    return !std::isfinite(output.real(place)) || !std::isfinite(other.real(place));
  });
  Expected expected{0, Array(Type::I64, {std::ssize(places)}),
                    Array(Type::F64, {std::ssize(places)})};
  constexpr std::int64_t kOneIn = 10;
  const bool is_rounded = has_floats && !is_float(output.type());
  if (is_rounded) expected.excused = (std::ssize(places) + kOneIn - 2) / kOneIn;
  const double share = relative_tolerance(is_rounded ? Type::F32 : output.type());
  std::int64_t number = 0;
  for (const std::int64_t place : places) {
    const double value = output.real(place);
    expected.tolerance = std::max({expected.tolerance, share * std::abs(value),
                                   kNudgesAllowed * std::abs(other.real(place) - value)});
    expected.positions.set_integer(number, place);
    expected.values.set_real(number++, value);
  }
  expected.tolerance = std::min(expected.tolerance, std::numeric_limits<double>::max());
  return expected;
}

TestVector vector_from(const Library& library, const Arguments& given, bool keeps_whole,
                       std::mt19937_64& random) {
  const std::vector<Parameter>& parameters = library.program().parameters;
  TestVector vector{given.sizes};
  for (const Parameter& parameter : parameters) {
    if (is_nibble(parameter.buffer.type))
      fail("{} has 4 bits, as only the weights of a bundle may", in_quotes(parameter.buffer.name));
    if (parameter.role != Role::Input && parameter.role != Role::InOut) continue;
    const std::string& name = parameter.buffer.name;
    vector.patterns[name] = pattern_of(given.arrays.at(name), keeps_whole);
  }
  const bool has_floats = std::ranges::any_of(
      parameters, [](const Parameter& each) { return is_float(each.buffer.type); });
  const Arguments plain = run_vector(library, vector);
  const Arguments other = run_vector(library, nudged(vector, random));
  for (const Parameter& parameter : parameters) {
    if (parameter.role != Role::Result && parameter.role != Role::InOut) continue;
    const std::string& name = parameter.buffer.name;
    vector.outputs[name] =
        sample_of(plain.arrays.at(name), other.arrays.at(name), has_floats, random);
  }
  return vector;
}

/// For a model, whose signature does not say which integers are valid.
Arguments guessed_arguments(const Program& interface, const Sizes& sizes, std::int64_t integer,
                            std::mt19937_64& random) {
  Arguments arguments{sizes};
  for (const Parameter& parameter : interface.parameters) {
    if (parameter.role == Role::Size || parameter.role == Role::Result) continue;
    const Buffer& buffer = parameter.buffer;
    const Array& array = arguments.arrays[buffer.name] =
        Array(buffer.type, check::shape_at(buffer, sizes));
    for (std::int64_t position = 0; position < array.count(); ++position) {
      array.set_real(
          position, is_float(buffer.type) ? signed_fraction(random) : static_cast<double>(integer));
    }
  }
  return arguments;
}

TestVector vector_of_model(const Library& library, const Sizes& sizes, std::mt19937_64& random) {
  const auto with_integers = [&](std::int64_t integer) {
    return vector_from(library, guessed_arguments(library.program(), sizes, integer, random),
                       /*keeps_whole=*/false, random);
  };
  try {
    return with_integers(1);
  } catch (const Error&) {
    return with_integers(0);
  }
}

/// Sizes that are quick even under an emulator, and then the typical ones.
std::vector<Sizes> sizes_to_try(const Program& kernel, const Sizes& typical) {
  constexpr std::int64_t kSmall = 37;
  const Sizes usual = complete_sizes(kernel, typical);
  Sizes small = usual;
  Sizes large = usual;
  for (auto& [name, value] : small) {
    value = std::min(value, kSmall);
    if (!typical.contains(name)) large[name] = value;
  }
  if (!accepts(kernel, large)) large = usual;
  if (small == large || !accepts(kernel, small)) return {large};
  return {small, large};
}

}  // namespace

std::vector<TestVector> make_vectors(const Build& reference, const Options& options,
                                     const std::optional<Arguments>& sample) {
  const Library library = load(reference);
  std::mt19937_64 random(options.seed);
  try {
    if (sample) return {vector_from(library, *sample, /*keeps_whole=*/true, random)};
    if (reference.model) return {vector_of_model(library, reference.entry().typical, random)};
    std::vector<TestVector> vectors;
    for (const Sizes& sizes : sizes_to_try(reference.program, options.typical)) {
      const Arguments arguments = make_arguments(reference.program, sizes, options.seed);
      vectors.push_back(vector_from(library, arguments, /*keeps_whole=*/false, random));
    }
    return vectors;
  } catch (const Error& error) {
    fail("cannot make a test vector for {}: {}{}", reference.name, error.what(),
         sample ? "" : "; give inputs that suit it with --input");
  }
}

bool applies_at(const TestVector& vector, const Sizes& fixed) {
  return std::ranges::all_of(vector.sizes, [&](const auto& size) {
    return !fixed.contains(size.first) || fixed.at(size.first) == size.second;
  });
}

std::int64_t check_vector(const Library& library, const TestVector& vector) {
  const Arguments arguments = run_vector(library, vector);
  std::int64_t compared = 0;
  for (const auto& [name, expected] : vector.outputs) {
    if (!arguments.arrays.contains(name)) fail("there is no output {}", in_quotes(name));
    const Array& output = arguments.arrays.at(name);
    std::int64_t excused = expected.excused;
    for (std::int64_t number = 0; number < expected.values.count(); ++number, ++compared) {
      const std::int64_t place = expected.positions.integer(number);
      if (place < 0 || place >= output.count()) fail("{} has no element {}", name, place);
      const double found = output.real(place);
      const double wanted = expected.values.real(number);
      if (std::abs(found - wanted) <= expected.tolerance || excused-- > 0) continue;
      fail("element {} of {} is {:.9g}, and should be {:.9g} within {:.3g}", place, name, found,
           wanted, expected.tolerance);
    }
  }
  return compared;
}

}  // namespace dojo::bundle

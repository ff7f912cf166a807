#include "driver/bundle/source_tree.h"

#include <algorithm>

#include "backend/emit/processor.h"
#include "backend/emit/shape.h"
#include "backend/emit/text.h"
#include "backend/emit/unit.h"
#include "backend/run/check/inputs.h"
#include "backend/run/compile.h"

namespace dojo::bundle {
namespace {

constexpr std::string_view kCmakeLists =
#include "bundle.cmake.inc"
    ;
constexpr std::string_view kCheckHeader =
#include "check.c.inc"
    ;
constexpr std::string_view kProbe =
#include "probe.c.inc"
    ;

constexpr std::string_view kKernelMain = R"(int main(void) {{
{calls}  return dojo_report("{name}");
}}
)";

constexpr std::string_view kModelMain = R"(int main(int argc, char **argv) {{
  const int status = {name}_load(argc > 1 ? argv[1] : "{name}.weights", &dojo_model);
  if (status != 0) dojo_give_up({name}_error_string(status));
{calls}  {name}_free(dojo_model);
  return dojo_report("{name}");
}}
)";

bool has_handle(const Build& built) { return built.model && built.model->has_handle; }

std::string bytes_literal(const Array& array) {
  return array.bytes() == 0 ? "\"\"" : '\n' + emit::octal_lines(array);
}

/// A function that calls the library on one test vector, and compares.
std::string check_function(const Build& built, const TestVector& vector, std::size_t number) {
  emit::Writer out;
  out.open("static void dojo_vector_{}(void)", number);
  std::vector<std::string> arguments(has_handle(built) ? 1 : 0, "dojo_model");
  std::vector<std::string> endings;
  for (const Parameter& parameter : emit::arguments_of(built.program)) {
    const Buffer& buffer = parameter.buffer;
    if (parameter.role == Role::Size) {
      arguments.push_back(std::to_string(vector.sizes.at(buffer.name)));
      continue;
    }
    const std::string array = fmt::format("dojo_array_{}", arguments.size());
    std::int64_t bytes = byte_size(buffer.type);
    for (const std::int64_t extent : check::shape_at(buffer, vector.sizes)) {
      bytes *= extent;
    }
    const Array pattern =
        parameter.role == Role::Result ? Array(Type::U8, {0}) : vector.patterns.at(buffer.name);
    out.paste(fmt::format("  {} *{} = dojo_repeated({}, {}, {});\n",
                          emit::element_of(buffer.type).c_type, array, bytes, pattern.bytes(),
                          bytes_literal(pattern)));
    arguments.push_back((parameter.passes_by_value() ? "*" : "") + array);
    if (const auto found = vector.outputs.find(buffer.name); found != vector.outputs.end()) {
      const Expected& expected = found->second;
      endings.push_back(fmt::format("  dojo_compare({}, {}, dojo_read_{}, {}, {:a}, {}, {}, {});\n",
                                    emit::string_literal(buffer.name), array,
                                    type_name(buffer.type), expected.excused, expected.tolerance,
                                    expected.values.count(), bytes_literal(expected.positions),
                                    bytes_literal(expected.values)));
    }
    endings.push_back(fmt::format("  free({});\n", array));
  }
  out.line("const int dojo_status = {}{}({});", built.exports, has_handle(built) ? "_run" : "",
           emit::joined(arguments));
  out.line("if (dojo_status != 0) dojo_give_up({}_error_string(dojo_status));", built.exports);
  out.paste(emit::joined(endings, ""));
  out.close();
  out.blank();
  return out.text();
}

}  // namespace

void SourceTree::add_check(const Build& reference, const std::vector<TestVector>& vectors) {
  const std::string& name = reference.name;
  libraries_.push_back(name);
  std::string text = fmt::format(
      "/* Made by Dojo: runs {0} on its test vectors. */\n#include \"{0}.h\"\n#include "
      "\"dojo-check.h\"\n\n",
      name);
  if (has_handle(reference)) text += fmt::format("static {}_model *dojo_model;\n\n", name);
  std::string calls;
  for (std::size_t number = 0; number < vectors.size(); ++number) {
    text += check_function(reference, vectors[number], number);
    calls += fmt::format("  dojo_vector_{}();\n", number);
  }
  text += fmt::format(fmt::runtime(has_handle(reference) ? kModelMain : kKernelMain),
                      fmt::arg("name", name), fmt::arg("calls", calls));
  contents_.add(fmt::format("checks/{}.c", name), text);
}

void SourceTree::add_library(const Build& built) {
  const std::string target(name_of(built.target.instructions));
  if (std::ranges::count(targets_, target) == 0) {
    targets_.push_back(target);
    // A target file's own flags are for the machine that it was written on.
    Target plain = target_named(target);
    plain.vector_bytes = built.target.vector_bytes;
    settings_ += fmt::format("set(flags_{} {})\n", target, emit::joined(flags_for(plain), " "));
  }
  const std::string stem = fmt::format("{}/{}", target, built.name);
  contents_.add(stem + ".h", built.artifacts.c.header);
  contents_.add(stem + ".c", built.artifacts.c.source);
  if (!built.model || built.model->embeds) return;
  const Array& weights = built.model->weights;
  const std::string path = contents_.add(
      stem + ".weights", {reinterpret_cast<const char*>(weights.data()), weights.bytes()});
  settings_ += fmt::format("set(weights_{}_{} {})\n", target, built.name, path);
}

oci::Files SourceTree::finish() {
  oci::Files files = contents_.take_files();
  files["CMakeLists.txt"] = kCmakeLists;
  files["contents.cmake"] =
      fmt::format("set(targets {})\nset(libraries {})\n{}", emit::joined(targets_, " "),
                  emit::joined(libraries_, " "), settings_);
  files["checks/dojo-check.h"] = kCheckHeader;
  files["probe.c"] = emit::print_target_tests() + std::string(kProbe);
  return files;
}

}  // namespace dojo::bundle

#include "driver/build/description.h"

#include <algorithm>

#include "backend/emit/text.h"
#include "backend/run/compile.h"
#include "driver/build/record.h"
#include "support/files.h"
#include "support/text.h"

namespace dojo {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDescriptionMark = "DOJO.LIBRARY ";
constexpr std::int64_t kDescriptionFormat = 1;

Build build_described_by(RecordReader fields) {
  if (const std::int64_t format = fields.number(); format != kDescriptionFormat) {
    fail("it is described in version {} of the format, and this release reads version {}", format,
         kDescriptionFormat);
  }
  Build built{.name = fields.text()};
  for (const std::string& target : fields.nested().rest()) {
    if (is_target_file(target)) fail("its target is unknown");
    built.variants.push_back(target_named(target));
  }
  const std::string form = fields.text();
  ModelParts model{.has_handle = form == "handle"};
  model.embeds = fields.number() != 0;
  model.layout.bytes = fields.number();
  model.layout.hash = fields.number();
  if (form != "kernel") built.model = model;
  for (RecordReader entries = fields.nested(); !entries.is_done();) {
    built.entries.push_back({decode_interface(entries.nested())});
  }
  if (built.variants.empty() || built.entries.empty()) fail("what it says of itself is damaged");
  // The library picks among its targets by itself.
  built.target = built.variants.back();
  return with_entry(built, built.entries.size() - 1);
}

std::string text_if_there(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) ? read_file(path) : "";
}

std::string only_library_in(const fs::path& directory) {
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    const std::string file = entry.path().filename();
    if (file.starts_with("lib") && file.ends_with(".so"))
      names.push_back(entry.path().stem().string().substr(3));
  }
  if (error) fail("cannot read {}: {}", directory.string(), error.message());
  if (names.empty())
    fail("{} holds no libNAME.so; give the folder that `dojo build -o` wrote", directory.string());
  std::ranges::sort(names);
  if (names.size() > 1)
    fail("{} holds the libraries {}; choose one by name", directory.string(),
         printable(listed(names)));
  return names.front();
}

}  // namespace

std::string description_of(const Build& built) {
  Record targets;
  for (const Target& target : built.variants) {
    targets.emplace_back(name_of(target.instructions));
  }
  Record entries;
  for (const EntrySummary& entry : built.entries) {
    entries.push_back(encode_interface(entry.interface));
  }
  const ModelParts model = built.model.value_or(ModelParts{});
  const char* const form = !built.model ? "kernel" : model.has_handle ? "handle" : "steps";
  const Record fields{std::to_string(kDescriptionFormat),
                      built.name,
                      encode_record(targets),
                      form,
                      model.embeds ? "1" : "0",
                      std::to_string(model.layout.bytes),
                      std::to_string(model.layout.hash),
                      encode_record(entries)};
  return std::string(kDescriptionMark) + encode_record({encode_record(fields)});
}

std::string description_in_c(const Build& built) {
  return fmt::format(
      "\n#if defined(DOJO_PACKED_CALL) && !defined(DOJO_PART)\n/* Its signature, for td.load(). "
      "*/\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
      "__attribute__((used)) static const char {}_packed_description[] =\n{};\n#endif\n",
      built.name, emit::octal_lines(bytes_array(description_of(built))));
}

std::optional<Build> described_build(std::string binary) {
  const std::size_t mark = binary.find(kDescriptionMark);
  if (mark == std::string::npos) return std::nullopt;
  Build built = build_described_by(
      RecordReader(std::string_view(binary).substr(mark + kDescriptionMark.size())).nested());
  built.artifacts.binary = std::move(binary);
  return built;
}

void give_weights(Build& built, const std::optional<Array>& file) {
  ModelParts& model = *built.model;
  if (file) {
    if (const auto objection = objection_to_weights(model.layout, *file)) throw Error(*objection);
    model.weights = *file;
    return;
  }
  const auto object =
      std::make_shared<SharedObject>(SharedObject::from_binary(built.artifacts.binary));
  std::byte* (*embedded)() = nullptr;
  object->find(built.name + "_packed_weights", embedded);
  model.weights = Array(Type::U8, {model.layout.bytes}, {object, embedded()});
}

Build read_library(const fs::path& directory, const std::string& name) {
  fs::path file =
      directory / fmt::format("lib{}.so", name.empty() ? only_library_in(directory) : name);
  std::string binary = read_file(file, SIZE_MAX);
  try {
    std::optional<Build> built = described_build(std::move(binary));
    if (!built) fail("it does not say how it is called; build it again with `dojo build`");
    const std::string stem = (directory / built->name).string();
    built->artifacts.c = {text_if_there(stem + ".h"),
                          text_if_there(stem + source_extension(built->target))};
    if (!built->model) return *built;
    if (!built->model->embeds) file = stem + ".weights";
    give_weights(*built, built->model->embeds ? std::nullopt : std::optional(map_file(file)));
    return *built;
  } catch (const Error& error) {
    fail("cannot load {}: {}", file.string(), error.what());
  }
}

}  // namespace dojo

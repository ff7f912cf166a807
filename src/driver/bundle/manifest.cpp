#include "driver/bundle/manifest.h"

#include "frontend/onnx/parts.h"
#include "tune/store/measurement_json.h"

namespace dojo::bundle {
namespace {

Json options_json(const Options& options) {
  return {{"kernel", options.kernel},
          {"sizes", options.sizes},
          {"typical", options.typical},
          {"strict", options.strict},
          {"shapes", options.shapes},
          {"inout", options.inout},
          {"embed_weights", options.embed_weights}};
}

Options options_in(const JsonField& field) {
  Options options{.kernel = field["kernel"].line(),
                  .sizes = field["sizes"].counts(),
                  .typical = field["typical"].counts(),
                  .strict = field["strict"].flag(),
                  .embed_weights = field["embed_weights"].flag()};
  for (const auto& [input, shape] : field["shapes"].members()) {
    options.shapes[input] = shape.lines();
  }
  for (const auto& [input, output] : field["inout"].members()) {
    options.inout[input] = output.line();
  }
  return options;
}

Json schedule_json(const KnownSchedule& known, Contents& contents) {
  return {{"program", contents.add_to("programs/", known.kernel)},
          {"fingerprint", known.program},
          {"family", known.family},
          {"typical", known.typical},
          {"instructions", known.instructions},
          {"threads", known.threads},
          {"machine", known.machine},
          {"processor", known.processor},
          {"result", contents.add_to("schedules/",
                                     json_text(store::measurement_json(known.result), 1) + '\n')}};
}

KnownSchedule schedule_in(const JsonField& field, Shelf& shelf) {
  const std::string path = field["result"].line();
  const Json result = shelf.document(path);
  return {.kernel = shelf.file(field["program"].line()),
          .program = field["fingerprint"].line(),
          .family = field["family"].line(),
          .typical = field["typical"].line(),
          .instructions = field["instructions"].line(),
          .threads = field["threads"].whole_number(1),
          .machine = field["machine"].line(),
          .processor = field["processor"].line(),
          .result = store::measurement_in({result, path})};
}

Json vector_json(const TestVector& vector, Contents& contents) {
  Json json{{"sizes", vector.sizes}, {"inputs", Json::object()}, {"outputs", Json::object()}};
  for (const auto& [name, pattern] : vector.patterns) {
    json["inputs"][name] = contents.add_array("vectors/", pattern);
  }
  for (const auto& [name, expected] : vector.outputs) {
    json["outputs"][name] = {{"tolerance", expected.tolerance},
                             {"excused", expected.excused},
                             {"positions", contents.add_array("vectors/", expected.positions)},
                             {"values", contents.add_array("vectors/", expected.values)}};
  }
  return json;
}

TestVector vector_in(const JsonField& field, Shelf& shelf) {
  TestVector vector{field["sizes"].counts()};
  for (const auto& [name, pattern] : field["inputs"].members()) {
    vector.patterns[name] = shelf.array(pattern);
  }
  for (const auto& [name, output] : field["outputs"].members()) {
    const Expected& expected =
        vector.outputs[name] = {output["tolerance"].number(), shelf.array(output["positions"]),
                                shelf.array(output["values"]), output["excused"].whole_number(0)};
    output["positions"].expect(expected.positions.type() == Type::I64 &&
                                   expected.positions.count() == expected.values.count(),
                               "an i64 for each value");
  }
  return vector;
}

Json checkpoint_json(const PackedLibrary& library, const CarriedCheckpoint& checkpoint,
                     Contents& contents) {
  Json json{{"checkpoint", checkpoint.path},
            {"settings", checkpoint.settings},
            {"data", Json::object()},
            {"schedules", Json::array()}};
  for (const auto& [location, bytes] : library.data) {
    json["data"][location] = contents.add_to(kWeightsFolder, bytes);
  }
  for (const KnownSchedule& known : library.schedules) {
    json["schedules"].push_back(schedule_json(known, contents));
  }
  return json;
}

void read_checkpoint(const JsonField& field, Shelf& shelf, PackedLibrary& library) {
  library.checkpoint = {oci::confined_path(field["checkpoint"].line()), field["settings"].line()};
  for (const auto& [location, path] : field["data"].members()) {
    library.data[oci::confined_path(location)] = shelf.file(path.line());
  }
}

}  // namespace

Json library_json(const PackedLibrary& library, Contents& contents) {
  if (library.checkpoint) return checkpoint_json(library, *library.checkpoint, contents);
  const Source& source = library.source;
  const onnx::Parts parts =
      source.is_onnx() ? onnx::parts_of(source.text, library.data) : onnx::Parts{};
  const std::string path =
      fmt::format("sources/{}.{}", library.name, source.is_onnx() ? "onnx" : "dojo");
  Json json{{"file", source.file},
            {"is_onnx", source.is_onnx()},
            {"source", contents.add_in_parts(path, source.text, parts.in_model)},
            {"data", Json::object()},
            {"constants", Json::object()},
            {"options", options_json(library.options)},
            {"schedules", Json::array()},
            {"vectors", Json::array()}};
  for (const auto& [location, bytes] : library.data) {
    json["data"][location] = contents.add_in_parts(
        fmt::format("{}-data{}", path, json["data"].size()), bytes, parts.in_data.at(location));
  }
  for (const auto& [name, constant] : library.constants) {
    json["constants"][name] = contents.add_array(kWeightsFolder, constant);
  }
  for (const KnownSchedule& known : library.schedules) {
    json["schedules"].push_back(schedule_json(known, contents));
  }
  for (const TestVector& vector : library.vectors) {
    json["vectors"].push_back(vector_json(vector, contents));
  }
  return json;
}

PackedLibrary library_in(const JsonField& field, Shelf& shelf) {
  PackedLibrary library{.name = field["name"].line(), .signature = field["signature"].line()};
  for (const JsonField& known : field["schedules"].elements()) {
    library.schedules.push_back(schedule_in(known, shelf));
  }
  if (field.has("checkpoint")) {
    read_checkpoint(field, shelf, library);
    return library;
  }
  library.source = {
      .text = shelf.joined(field["source"]),
      .file = field["file"].line(),
      .format = field["is_onnx"].flag() ? Source::Format::Onnx : Source::Format::Notation};
  library.options = options_in(field["options"]);
  for (const auto& [location, parts] : field["data"].members()) {
    library.data[oci::confined_path(location)] = shelf.joined(parts);
  }
  for (const auto& [name, constant] : field["constants"].members()) {
    library.constants[name] = shelf.array(constant);
  }
  for (const JsonField& vector : field["vectors"].elements()) {
    library.vectors.push_back(vector_in(vector, shelf));
  }
  field["vectors"].expect(!library.vectors.empty(), "a list of at least one");
  return library;
}

}  // namespace dojo::bundle

#include "driver/quantise/samples.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <strings.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/model/names.h"
#include "support/descriptor.h"
#include "support/files.h"
#include "support/npy.h"
#include "support/text.h"

namespace dojo::quantise {
namespace {

namespace fs = std::filesystem;

/// Of an .npz, in all, once it is unpacked.
constexpr std::int64_t kMostSampleBytes = std::int64_t{16} << 30;

/// Unpacks the arrays into a folder, and gives each one's file.
std::map<std::string, fs::path> unpack_npz(const fs::path& path, const fs::path& folder) {
  constexpr std::size_t kBlockBytes = 1 << 16;
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                      archive_read_free);
  const auto require = [&](bool succeeded) {
    const char* const cause = archive_error_string(reader.get());
    if (!succeeded) fail("it cannot be read as an .npz: {}", cause ? cause : "it is damaged");
  };
  archive_read_support_format_zip_seekable(reader.get());
  require(archive_read_open_filename(reader.get(), path.c_str(), kBlockBytes) == ARCHIVE_OK);
  std::map<std::string, fs::path> arrays;
  std::int64_t bytes = 0;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    require(status == ARCHIVE_OK);
    bytes += std::min(archive_entry_size(entry), kMostSampleBytes + 1);
    if (bytes > kMostSampleBytes) fail("it holds over {} GiB", kMostSampleBytes >> 30);
    std::string name = archive_entry_pathname(entry);
    if (name.ends_with(".npy")) name.resize(name.size() - 4);
    name = as_identifier(name);
    const fs::path member = folder / (name + ".npy");
    const Descriptor file(::open(member.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    require(archive_read_data_into_fd(reader.get(), file.number()) == ARCHIVE_OK);
    arrays[name] = member;
  }
  return arrays;
}

std::vector<Buffer> inputs_of(const Program& interface) {
  std::vector<Buffer> inputs;
  for (const Parameter& parameter : interface.parameters) {
    if (parameter.role == Role::Input) inputs.push_back(parameter.buffer);
  }
  return inputs;
}

std::vector<Array> slices_of(const Array& all, const Buffer& input) {
  if (all.type() != input.type)
    fail("{} must be {}, and is {}", input.name, type_name(input.type), type_name(all.type()));
  std::vector<std::int64_t> shape = all.shape();
  std::int64_t rows = 1;
  if (shape.size() == input.shape.size() + 1) {
    shape.erase(shape.begin());
  } else if (shape.size() == input.shape.size() && !shape.empty()) {
    rows = shape[0] = std::max<std::int64_t>(input.shape[0].as_constant().value_or(1), 1);
  } else {
    fail("{} has {} dimensions, and the model's input has {}", input.name, shape.size(),
         input.shape.size());
  }
  const std::size_t bytes = Array(all.type(), shape, nullptr).bytes();
  std::vector<Array> slices;
  for (std::size_t number = 0; std::cmp_less(number, all.shape()[0] / rows); ++number) {
    slices.push_back(all.part(number * bytes, all.type(), shape));
  }
  if (slices.empty()) fail("{} holds no whole sample", input.name);
  return slices;
}

std::vector<Sample> samples_in(const fs::path& path, const Program& interface) {
  const std::vector<Buffer> inputs = inputs_of(interface);
  const bool is_archive = strcasecmp(path.extension().c_str(), ".npz") == 0;
  if (!is_archive && inputs.size() != 1)
    fail("the model has {} inputs, so it takes an .npz with an array for each", inputs.size());
  const TemporaryDirectory folder;
  const auto arrays = is_archive ? unpack_npz(path, folder.path())
                                 : std::map<std::string, fs::path>{{inputs[0].name, path}};
  std::vector<Sample> samples;
  for (const Buffer& input : inputs) {
    const bool is_only = inputs.size() == 1 && arrays.size() == 1;
    const auto found = is_only ? arrays.begin() : arrays.find(input.name);
    if (found == arrays.end()) fail("it has no array for the input {}", input.name);
    const std::vector<Array> slices = slices_of(read_npy(found->second), input);
    if (!samples.empty() && samples.size() != slices.size()) {
      fail("{} has {} samples, but {} has {}", input.name, slices.size(), inputs[0].name,
           samples.size());
    }
    samples.resize(slices.size());
    for (std::size_t number = 0; number < slices.size(); ++number) {
      samples[number][input.name] = slices[number];
    }
  }
  if (!samples.empty()) arguments_for(interface, samples.front());
  return samples;
}

}  // namespace

std::vector<Sample> read_samples(const fs::path& path, const Program& interface) {
  try {
    return samples_in(path, interface);
  } catch (const Error& error) {
    fail("cannot calibrate on {}: {}", path.string(), error.what());
  }
}

Arguments arguments_for(const Program& interface, const Sample& sample) {
  const Signature signature(interface);
  return signature.complete({.arrays = sample},
                            std::vector(signature.sizes().size(), Signature::kUnknown));
}

}  // namespace dojo::quantise

#include "apps/checkpoint/folder/compressed.h"

#include <algorithm>

#include "apps/checkpoint/grouped.h"
#include "apps/checkpoint/input.h"
#include "support/mapping.h"
#include "support/text.h"

namespace dojo::checkpoint {
namespace {

std::int64_t words_in_row(std::int64_t columns, int bits) { return ((columns * bits) + 31) / 32; }

/// Adding 2^(bits - 1) to a signed code flips its top bit, and so does taking that away.
void copy_flipped_rows(const Array& from, const Array& to, Type code_type, std::int64_t columns) {
  const auto top_bits = static_cast<std::byte>(code_type == Type::I4 ? 0x88 : 0x80);
  const std::int64_t rows = from.shape()[0];
  const std::int64_t bytes = packed_bytes(code_type, columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::byte* const source = from.data() + (row * (from.bytes() / rows));
    std::transform(source, source + bytes, to.data() + (row * (to.bytes() / rows)),
                   [top_bits](std::byte each) { return each ^ top_bits; });
  }
}

StoredTensor take_part(StoredTensors& stored, const std::string& name) {
  auto node = stored.extract(name);
  if (node.empty()) fail("{} is missing", in_quotes(name));
  return std::move(node.mapped());
}

std::vector<std::int64_t> unpacked_shape(const Array& shape) {
  if (!is_integer(shape.type()) || shape.count() != 2) fail("weight_shape must be two integers");
  return {shape.integer(0), shape.integer(1)};
}

/// The number of scales to a row.
std::int64_t groups_in_row(const Array& scales, const std::vector<std::int64_t>& shape) {
  const Type type = scales.type();
  if (type != Type::F16 && type != Type::BF16 && type != Type::F32) {
    fail("scales of {} are not supported", type_name(type));
  }
  if (scales.count() == 1) return 1;
  const std::vector<std::int64_t>& own = scales.shape();
  if (own.size() != 2 || own[0] != shape[0] || own[1] == 0 || shape[1] % own[1] != 0) {
    fail("scales {} do not divide a matrix {} into equal groups", bracketed(own), bracketed(shape));
  }
  return own[1];
}

/// The shapes say which scheme a matrix has, so the patterns in `targets` need not be matched.
int bits_of(const std::set<Scheme>& schemes, const Array& codes, std::int64_t columns,
            std::int64_t group) {
  std::set<int> widths;
  for (const Scheme& scheme : schemes) {
    const std::int64_t expected = scheme.group == 0 ? columns : std::min(scheme.group, columns);
    const bool is_packed = codes.type() == Type::I32;
    if (expected == group &&
        (!is_packed || codes.shape()[1] == words_in_row(columns, scheme.bits))) {
      widths.insert(is_packed ? scheme.bits : 8);
    }
  }
  if (widths.size() != 1) {
    fail("codes {}{}, for rows of {} in groups of {}, do not fit one scheme of quantization_config",
         type_name(codes.type()), bracketed(codes.shape()), columns, group);
  }
  return *widths.begin();
}

Array load_codes(const Array& stored, const TensorInfo& info) {
  if (stored.type() == Type::I8) return stored;
  Array codes(info.type, info.shape);
  copy_flipped_rows(stored, codes, info.type, info.shape[1]);
  drop_pages(stored);
  return codes;
}

Array load_scales(const Array& stored, const TensorInfo& info) {
  if (stored.count() > 1) return stored.type() == Type::F16 ? aligned(stored) : widened(stored);
  Array scales(info.scale_type, {info.shape[0], 1});
  for (std::int64_t row = 0; row < info.shape[0]; ++row) {
    scales.set_real(row, stored.real(0));
  }
  return scales;
}

void take_matrix(const std::string& name, const std::set<Scheme>& schemes, StoredTensors& stored,
                 Contents& contents) {
  const bool is_packed = stored.contains(name + "_packed");
  const StoredTensor source = take_part(stored, is_packed ? name + "_packed" : name);
  const Array& codes = source.array;
  if (codes.type() != (is_packed ? Type::I32 : Type::I8) || codes.shape().size() != 2) {
    fail("its codes are {}{}, not a matrix of {}", type_name(codes.type()),
         bracketed(codes.shape()), is_packed ? "i32" : "i8");
  }
  const std::vector<std::int64_t> shape =
      is_packed ? unpacked_shape(take_part(stored, name + "_shape").array) : codes.shape();
  if (codes.count() == 0 || shape[0] != codes.shape()[0] || shape[1] < 1 ||
      shape[1] > 8 * codes.shape()[1]) {
    fail("the shape {} does not fit its codes {}", bracketed(shape), bracketed(codes.shape()));
  }
  const Array scales = take_part(stored, name + "_scale").array;
  const std::int64_t group = shape[1] / groups_in_row(scales, shape);
  const int bits = bits_of(schemes, codes, shape[1], group);
  if (bits == 4 && shape[1] % 2 != 0) fail("an odd number of columns of 4 bits is not supported");

  const TensorInfo info = {.shape = shape,
                           .format = fmt::format("int{}", bits),
                           .is_grouped = true,
                           .type = bits == 4 ? Type::I4 : Type::I8,
                           .group = group,
                           .scale_type = scales.type() == Type::F16 ? Type::F16 : Type::F32,
                           .file = source.file};
  contents.tensors[name] = info;
  contents.loaders[name] = GroupedLoader([codes, scales, info] {
    GroupedMatrix matrix;
    matrix.codes = load_codes(codes, info);
    matrix.scales = load_scales(scales, info);
    return matrix;
  });
}

}  // namespace

void take_quantised(const std::set<Scheme>& schemes, StoredTensors& stored, Contents& contents) {
  std::set<std::string> matrices;
  for (const auto& [name, tensor] : stored) {
    if (name.ends_with(".weight_scale") || name.ends_with(".weight_packed")) {
      matrices.insert(name.substr(0, name.rfind('_')));
    }
  }
  for (const std::string& name : matrices) {
    within("the tensor " + in_quotes(name), [&] {
      if (schemes.empty()) fail("it is quantised, but config.json has no quantization_config");
      take_matrix(name, schemes, stored, contents);
      // Such as weight_zero_point and weight_g_idx, which would change the values.
      const auto other = stored.lower_bound(name);
      if (other != stored.end() && other->first.starts_with(name)) {
        fail("{} beside it is not supported", in_quotes(other->first));
      }
    });
  }
}

Array packed_codes(const Array& codes) {
  const std::int64_t columns = codes.shape()[1];
  Array packed =
      Array::zeros(Type::I32, {codes.shape()[0], words_in_row(columns, bit_size(codes.type()))});
  copy_flipped_rows(codes, packed, codes.type(), columns);
  return packed;
}

}  // namespace dojo::checkpoint

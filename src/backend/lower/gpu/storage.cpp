#include "backend/lower/gpu/storage.h"

#include <algorithm>

#include "backend/lower/memory.h"
#include "core/analysis/teams.h"

namespace dojo::lowering {
namespace {

/// Room for partial results of a narrow type and a wide one.
constexpr std::int64_t kScratchBytesPerThread = 12;

Index elements_in(const std::vector<Index>& shape) {
  Index count = 1;
  for (const Index& length : shape) {
    count = count * max(length, 0);
  }
  return count;
}

}  // namespace

KernelMemory::KernelMemory(code::Launch& launch, const Index& points, const Block& body,
                           const Setting& host)
    : launch_(launch), context_(host.frame->context()), joint_(joint_arrays(body)) {
  context_.kernel = this;
  if (!intersects(variables_of(points), host.facts.range_names())) points_ = points;
  spare_bytes_ = context_.target.shared_bytes - (kScratchBytesPerThread * launch.threads);
  for (const std::string& name : joint_) {
    const Buffer& buffer = context_.buffers.at(name);
    spare_bytes_ -= *elements_in(buffer.shape).as_constant() * byte_size(buffer.type);
  }
}

void KernelMemory::allocate(const Buffer& buffer, int team_threads, const Facts& facts) {
  const bool is_for_block = is_joint(buffer.name);
  if (is_for_block) team_threads = launch_.threads;
  has_common_arrays_ = has_common_arrays_ || team_threads > 1;
  context_.buffers[buffer.name] = buffer;
  Storage& storage = context_.storage[buffer.name] = {buffer.type, {}, steady_shape(buffer, facts)};
  const std::int64_t teams = launch_.threads / team_threads;
  const Index team =
      teams == 1 ? Index(0) : floor_div(Index::variable(launch_.thread), team_threads);
  const Index elements = elements_in(storage.shape);

  const auto count = elements.as_constant();
  const std::int64_t room = spare_bytes_ / teams / byte_size(buffer.type);
  if (count && (is_for_block || (team_threads > 1 && *count <= room))) {
    if (!is_for_block) spare_bytes_ -= *count * teams * byte_size(buffer.type);
    storage.space = Space::Shared;
    storage.base = team * elements;
    add_shared(buffer.name, buffer.type, *count * teams);
    return;
  }
  // Enough to fill the GPU, but few enough that a copy for each is affordable.
  most_blocks_ = std::int64_t{2} * context_.target.multiprocessors;
  std::vector<Index> shape{points_ ? min(*points_, *most_blocks_) : *most_blocks_, teams};
  shape.insert(shape.end(), storage.shape.begin(), storage.shape.end());
  storage.base = ((Index::variable(launch_.block) * teams) + team) * elements;
  launch_.memory.push_back({buffer.name, buffer.type, static_cast<int>(context_.workspace.size())});
  context_.workspace.push_back({buffer.type, shape});
}

code::Value KernelMemory::scratch(Type type) {
  if (!scratch_.contains(type)) {
    // CUDA joins the lanes of a warp by shuffles.
    const bool is_cuda = context_.target.is(Architecture::Cuda);
    add_shared(scratch_[type] = context_.fresh("parts"), type,
               is_cuda ? launch_.threads / kWarpThreads : launch_.threads);
  }
  return code::make({type}, code::Address{scratch_.at(type), type, 0});
}

void KernelMemory::require_room() const {
  const Target& target = context_.target;
  if (shared_bytes_ <= target.shared_bytes) return;
  fail("a block would need {} bytes of shared memory, and the target {} has {}", shared_bytes_,
       target.name, target.shared_bytes);
}

void KernelMemory::add_shared(const std::string& name, Type type, std::int64_t elements) {
  constexpr std::int64_t kAlignment = 16;
  shared_bytes_ +=
      ((std::min(elements, std::int64_t{1} << 40) * byte_size(type)) + kAlignment - 1) &
      -kAlignment;
  launch_.memory.push_back({name, type, std::nullopt, elements});
}

}  // namespace dojo::lowering

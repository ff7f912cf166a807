// Every kind of move. The files under kinds/ define and describe them.
#pragma once

#include <array>

#include "core/moves/turn.h"

// In the order of their names.
#define DOJO_EACH_MOVE(APPLY) \
  APPLY(kAbsorb)              \
  APPLY(kAlias)               \
  APPLY(kBake)                \
  APPLY(kBand)                \
  APPLY(kBindBlock)           \
  APPLY(kBindGrid)            \
  APPLY(kBindWarp)            \
  APPLY(kBorder)              \
  APPLY(kBranch)              \
  APPLY(kClose)               \
  APPLY(kComputeAt)           \
  APPLY(kDetach)              \
  APPLY(kDrop)                \
  APPLY(kEnclose)             \
  APPLY(kFetchAhead)          \
  APPLY(kFission)             \
  APPLY(kFold)                \
  APPLY(kFuse)                \
  APPLY(kGroupTerms)          \
  APPLY(kGuardOperand)        \
  APPLY(kHoist)               \
  APPLY(kInline)              \
  APPLY(kInterchange)         \
  APPLY(kInterleave)          \
  APPLY(kLift)                \
  APPLY(kMask)                \
  APPLY(kMerge)               \
  APPLY(kMirror)              \
  APPLY(kNarrow)              \
  APPLY(kOnlineSoftmax)       \
  APPLY(kOpen)                \
  APPLY(kPack)                \
  APPLY(kPackReads)           \
  APPLY(kPad)                 \
  APPLY(kPair)                \
  APPLY(kParallel)            \
  APPLY(kPartition)           \
  APPLY(kPermute)             \
  APPLY(kPhases)              \
  APPLY(kPipeline)            \
  APPLY(kPrecompute)          \
  APPLY(kPrefetch)            \
  APPLY(kRebase)              \
  APPLY(kReciprocal)          \
  APPLY(kReorder)             \
  APPLY(kSeparate)            \
  APPLY(kShare)               \
  APPLY(kShrink)              \
  APPLY(kSimplify)            \
  APPLY(kSkew)                \
  APPLY(kSpeculate)           \
  APPLY(kSplit)               \
  APPLY(kSplitArgmax)         \
  APPLY(kSplitFloats)         \
  APPLY(kSplitReduction)      \
  APPLY(kSplitVariance)       \
  APPLY(kStage)               \
  APPLY(kStream)              \
  APPLY(kTakeOutZeroPoint)    \
  APPLY(kTensorise)           \
  APPLY(kTrail)               \
  APPLY(kTranspose)           \
  APPLY(kTrickle)             \
  APPLY(kTryPlain)            \
  APPLY(kUnroll)              \
  APPLY(kVectorise)           \
  APPLY(kWiden)               \
  APPLY(kWinograd)

namespace dojo {

#define DOJO_DECLARE_MOVE(kind) extern const MoveKind kind;
DOJO_EACH_MOVE(DOJO_DECLARE_MOVE)
#undef DOJO_DECLARE_MOVE

#define DOJO_POINT_TO_MOVE(kind) &(kind),
inline constexpr std::array kMoveKinds{DOJO_EACH_MOVE(DOJO_POINT_TO_MOVE)};
#undef DOJO_POINT_TO_MOVE

/// Throws a Refusal, with the likeliest name, if there is no such move.
const MoveKind& kind_named(const std::string& name);

}  // namespace dojo

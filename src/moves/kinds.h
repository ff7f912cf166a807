// Every kind of move. The files under kinds/ define and describe them.
#pragma once

#include <array>

#include "moves/turn.h"

namespace dojo {

extern const MoveKind kBake;
extern const MoveKind kBand;
extern const MoveKind kBindBlock;
extern const MoveKind kBindGrid;
extern const MoveKind kBindWarp;
extern const MoveKind kBorder;
extern const MoveKind kBranch;
extern const MoveKind kClose;
extern const MoveKind kComputeAt;
extern const MoveKind kDetach;
extern const MoveKind kEnclose;
extern const MoveKind kFetchAhead;
extern const MoveKind kFission;
extern const MoveKind kFold;
extern const MoveKind kFuse;
extern const MoveKind kHoist;
extern const MoveKind kInline;
extern const MoveKind kInterchange;
extern const MoveKind kInterleave;
extern const MoveKind kLift;
extern const MoveKind kMask;
extern const MoveKind kMerge;
extern const MoveKind kNarrow;
extern const MoveKind kOnlineSoftmax;
extern const MoveKind kOpen;
extern const MoveKind kPack;
extern const MoveKind kPad;
extern const MoveKind kParallel;
extern const MoveKind kPipeline;
extern const MoveKind kPrecompute;
extern const MoveKind kPrefetch;
extern const MoveKind kRebase;
extern const MoveKind kReciprocal;
extern const MoveKind kReorder;
extern const MoveKind kShare;
extern const MoveKind kShrink;
extern const MoveKind kSimplify;
extern const MoveKind kSkew;
extern const MoveKind kSpeculate;
extern const MoveKind kSplit;
extern const MoveKind kSplitArgmax;
extern const MoveKind kSplitReduction;
extern const MoveKind kSplitVariance;
extern const MoveKind kStage;
extern const MoveKind kStream;
extern const MoveKind kTrail;
extern const MoveKind kTranspose;
extern const MoveKind kTrickle;
extern const MoveKind kUnroll;
extern const MoveKind kVectorise;
extern const MoveKind kWinograd;

inline constexpr std::array kMoveKinds{
    &kBake,          &kBand,      &kBindBlock,  &kBindGrid, &kBindWarp,    &kBorder,
    &kBranch,        &kClose,     &kComputeAt,  &kDetach,   &kEnclose,     &kFetchAhead,
    &kFission,       &kFold,      &kFuse,       &kHoist,    &kInline,      &kInterchange,
    &kInterleave,    &kLift,      &kMask,       &kMerge,    &kNarrow,      &kOnlineSoftmax,
    &kOpen,          &kPack,      &kPad,        &kParallel, &kPipeline,    &kPrecompute,
    &kPrefetch,      &kRebase,    &kReciprocal, &kReorder,  &kShare,       &kShrink,
    &kSimplify,      &kSkew,      &kSpeculate,  &kSplit,    &kSplitArgmax, &kSplitReduction,
    &kSplitVariance, &kStage,     &kStream,     &kTrail,    &kTranspose,   &kTrickle,
    &kUnroll,        &kVectorise, &kWinograd};

/// Any move can be played for any target, but only those that can help are offered.
bool is_offered(const MoveKind& kind, Hardware hardware);

}  // namespace dojo

// What lowering makes of a Program: plain code with explicit vectors, masks, tails and memory.
// An emitter prints it literally.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/program.h"

namespace dojo::code {

/// A compute type, alone or in a vector. A vector of Bool is a mask.
///
/// `lanes` is 1, or as many 4-byte or 8-byte elements as fill one of the target's registers. Any
/// element type may come with either count, so a vector fills half a register, one or two.
struct ValueType {
  Type element = Type::F32;
  int lanes = 1;
  auto operator<=>(const ValueType&) const = default;
};

/// Operations that a target spells. An operand in brackets may be absent, and then all lanes count.
///
/// Loads widen to the compute type and stores narrow from it. Neither touches the memory of a lane
/// that its mask leaves out, or needs more than an element's alignment; such a lane loads as 0.
enum class Primitive : std::uint8_t {
  Splat,          ///< (scalar), Bool too
  Iota,           ///< (): 0, 1, 2, ... as I32 or I64
  FirstLanes,     ///< (I64 n): a mask of the lanes below n, for any n
  AnyLane,        ///< (mask): a scalar Bool
  Lane,           ///< (vector, scalar I64 lane): one element, of a mask too
  Shuffle,        ///< (a, b): lane l is element constants[l] of a followed by b; never a mask
  Fma,            ///< (a, b, c): a * b + c on floats, rounded once if the target has FMA
  ReduceSum,      ///< (vector): a scalar, from the lanes joined in one fixed order
  ReduceProduct,  ///< likewise
  ReduceMax,      ///< likewise, passing NaN on
  ReduceMin,      ///< likewise, passing NaN on
  Load,           ///< (address, [mask]): a scalar, or consecutive elements
  LoadStrided,    ///< (address, I64 stride, [mask]): the stride is in elements, of any sign
  Gather,         ///< (address, I32 or I64 vector of offsets, [mask])
  Store,          ///< (address, value, [mask])
  StoreStrided,   ///< (address, I64 stride, value, [mask]): in lane order
  Scatter,        ///< (address, I32 or I64 vector of offsets, value, [mask]): in lane order
  Stream,         ///< (address, vector): a Store that passes the caches if the address is aligned
  Fence,          ///< (): orders earlier Streams before later stores
  Prefetch,       ///< (address): into the second-level cache or nearer; never faults
  ToAlignment,    ///< (address): the I64 count of elements up to a multiple of constants[0] bytes
  LoadTerms,      ///< (address, [mask]): for each I32 lane, its constants[0] consecutive elements
  LoadNibbles,    ///< (address, [mask]): for each I32 lane, half constants[0] of its 4 bytes
  UnitInHalves,   ///< (first, second, [halves]): as Unit, with a sum in each half of a lane
  JoinHalves,     ///< (halves): the sum of each lane's two
  Unit,        ///< (first, second, sum): row constants[0] of unit_table(), on what LoadTerms gave
  StoreTerms,  ///< (address, a, b, ...): 4 bytes for each lane, which hold an element of each
  // On the tile registers of row constants[0] of unit_table(), or else on the sums at the address.
  // Each takes that address, and I64 numbers of rows and columns; `depth` counts groups of terms.
  TileStart,    ///< (..., depth): the sums are 0
  TileResume,   ///< (..., depth): the sums are as TileFinish left them
  TileProduct,  ///< (..., depth, address, I64 step of a row, address, I64 step of a group)
  TileFinish,   ///< (...): the sums are in memory
  TileRelease,  ///< (): this thread is done with the registers
  // On a GPU, whose other values are all scalars. constants[0] says that an address is aligned.
  LoadFour,   ///< (address): four f32 elements, which Lane takes apart
  StoreFour,  ///< (address, a, b, c, d)
  Barrier,    ///< (): waits for the block's threads, and for what they have written
  TeamSum,    ///< (value, I64 n, address of scratch): over each n threads; the whole block calls it
  TeamProduct,  ///< likewise
  TeamMax,      ///< likewise, passing NaN on
  TeamMin,      ///< likewise, passing NaN on
};

struct ValueNode;
using Value = std::shared_ptr<const ValueNode>;

/// A local variable, or a scalar Input parameter, which has its compute type here.
struct Variable {
  std::string name;
};

/// The place `offset` elements into a buffer. It may lie outside if no lane is accessed there.
/// A scalar Result or InOut parameter is a buffer of one element.
struct Address {
  std::string buffer;
  Type stored = Type::F32;
  Index offset;
};

/// An Op, lane by lane. Scalar Select, And and Or are lazy as in C; on vectors nothing is.
struct Compute {
  Op op = Op::Add;
  std::vector<Value> operands;
};

/// As dojo::Cast, lane by lane.
struct Convert {
  Type to = Type::F32;
  Value operand;
};

struct Call {
  Primitive primitive = Primitive::Load;
  std::vector<Value> operands;
  std::vector<int> constants;
};

/// A Constant fills every lane. An Index is a scalar I64 that reads no data: its variables are
/// sizes, loop indices and I64 locals.
struct ValueNode {
  ValueType type;
  std::variant<Constant, Index, Variable, Address, Compute, Convert, Call> value;
};

struct Statement;
using Statements = std::vector<Statement>;

/// Declares a local until its block ends. No two names in scope are the same.
struct Let {
  std::string name;
  Value value;
  bool is_mutable = false;
};

struct Set {
  std::string name;
  Value value;
};

/// Runs a Call for its effect.
struct Effect {
  Value call;
};

/// Declares a buffer, aligned to a cache line, until its block ends.
struct Allocate {
  std::string name;
  Type type = Type::F32;
  /// Its entry in Function::workspace. Without one it has `stack_elements` on the stack.
  std::optional<int> region;
  std::int64_t stack_elements = 0;
};

struct Branch {
  Value condition;
  Statements then_block;
  Statements else_block;
};

/// How a loop is shared among threads. Such loops do not nest, and set no outer local.
struct Threading {
  /// A scalar Bool: whether there is enough work to pay for threads.
  Value worthwhile;
  /// Iterations differ in cost, so threads take them one at a time instead of in equal shares.
  bool uneven = false;
  /// Each thread ends its share with these, which take no operands.
  std::vector<Primitive> closing;
};

struct For {
  Range range;
  std::optional<Threading> threading;
  Statements body;
};

/// Notes that a subscript was out of bounds. The function returns that error: at once if it has a
/// `while`, which might not end on what follows, and else when it is done.
struct ReportBadSubscript {
  std::string buffer;
};

/// Leaves the innermost For.
struct Break {};

/// Runs `body` on a GPU, in each thread of each block. The code around it runs on the host, and
/// touches no array.
struct Launch {
  /// The variables that hold a thread's number in its block, and that block's number.
  std::string thread;
  std::string block;
  int threads = 1;
  Index blocks;
  /// Arrays that last throughout the kernel. One with no region is in shared memory.
  std::vector<Allocate> memory;
  Names written;
  Statements body;
};

struct Statement {
  std::variant<Let, Set, Effect, Allocate, Branch, For, Break, ReportBadSubscript, Raise, Launch>
      value;
};

/// Part of the workspace: the product of `shape`, a function of sizes, in elements of `type`.
/// A negative dimension counts as 0.
struct Region {
  Type type = Type::F32;
  std::vector<Index> shape;
  /// It is allocated inside a threaded loop, so each thread has its own.
  bool per_thread = false;
};

/// Names are the Program's or derived from them: any text, which an emitter must make safe.
struct Function {
  /// Gives the signature and the requirements.
  Program program;
  /// One for each requirement, as a scalar Bool.
  std::vector<Value> requirements;
  std::vector<Region> workspace;
  Statements body;
};

}  // namespace dojo::code

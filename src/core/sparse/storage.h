// The arrays behind one sparse matrix, and the subscripts that walk them.
#pragma once

#include <optional>

#include "core/ir/program.h"
#include "core/sparse/array.h"

namespace dojo::sparse {

/// A loop over the stored blocks of one block row or block column.
struct Walk {
  Range range;
  /// The block's place in the storage.
  Index slot;
  /// Its block column if the walk is along a row, and its block row otherwise.
  Index crossing;
};

/// Every subscript that is read from data is clamped, which proves it in bounds. So moves are free
/// to rearrange what uses it, and the places of the blocks are tested once, in preamble().
class Storage {
 public:
  /// Claims the names of its arrays in `taken`, which must outlive it.
  Storage(const SparseArray& array, const Buffer& dense, Names& taken);

  const Buffer& dense() const { return dense_; }
  const Buffer& values() const { return values_; }
  const Buffer& columns() const { return columns_; }
  const Buffer& starts() const { return starts_; }
  const Index& count() const { return values_.shape.front(); }

  /// Of a block, along the rows (0) or the columns (1) of the matrix.
  std::int64_t side(std::size_t dimension) const;
  /// Whether the last blocks may stick out of the matrix.
  bool may_overhang(std::size_t dimension) const;
  /// How much of a block lies in the matrix, and the subscript in the matrix of a place in it.
  Index extent_in(std::size_t dimension, const Index& block) const;
  Index subscript(std::size_t dimension, const Index& block, const Index& offset) const;
  Access element(const Index& slot, const Index& row, const Index& column) const;

  Walk along_row(const Index& block_row, const std::string& index) const;
  Walk along_column(const Index& block_column, const std::string& index);
  /// The block row (0) or block column (1) of a stored block.
  Index block_of(std::size_t dimension, const Index& slot);

  /// What must run first: the tests, and the tables that the calls so far have asked for.
  Block preamble();

 private:
  /// The blocks in the order of their columns.
  struct ByColumn {
    Buffer starts;
    Buffer slots;
    Buffer rows;
  };

  Index blocks(std::size_t dimension) const;
  Buffer table(const std::string& suffix, const Index& length);
  Range fresh_range(const std::string& suffix, const Index& extent);
  Stmt statement(std::vector<Range> ranges, const Buffer& target, const Index& at,
                 const Index& value, bool adds = false);
  void declare_zeroed(const Buffer& buffer, Block& out);
  void add_test(const std::string& suffix, const Range& range, const Index& value,
                const Index& limit, Block& out);
  void add_tests(Block& out);
  void add_test_of_repeats(Block& out);
  void add_rows_of_slots(Block& out);
  void add_order_by_column(Block& out);

  SparseArray array_;
  Buffer dense_;
  Names* taken_;
  Buffer values_;
  Buffer columns_;
  Buffer starts_;
  std::optional<Buffer> rows_;
  std::optional<ByColumn> by_column_;
};

}  // namespace dojo::sparse

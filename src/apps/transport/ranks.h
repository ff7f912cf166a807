#pragma once

#include <vector>

#include "apps/transport/arrays.h"

namespace dojo::transport {

/// An array that goes to a rank, or is filled by one. Those between two ranks keep their order.
struct Parcel {
  std::int64_t rank = 0;
  Array array;
};

/// This process among those of an MPI job, or alone.
class Ranks {
 public:
  /// As transport_mpi.c has them.
  struct Message {
    std::int64_t rank;
    std::byte* data;
    std::int64_t bytes;
  };
  struct Mpi {
    void (*join)(int* rank, int* ranks);
    void (*exchange)(const Message* messages, std::int64_t count, std::int64_t receives);
    void (*leave)();
  };

  Ranks() = default;
  explicit Ranks(const Mpi& mpi);
  /// Joins the job, if mpirun or srun started this process among others.
  static Ranks as_launched();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_first() const { return rank_ == 0; }

  /// Returns once all have gone and come. None is for this rank itself.
  void exchange(const std::vector<Parcel>& sends, const std::vector<Parcel>& receives) const;
  /// Every rank's row, in order. So it also waits for them all.
  Array gather_all(const Array& row) const;
  void wait_for_all() const;
  /// A process that ends without this ends the whole job.
  void leave() const;

 private:
  Mpi mpi_{};
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace dojo::transport

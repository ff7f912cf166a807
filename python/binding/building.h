// Dojo's compiler has locks, and statics that are set at first use. A child that was forked while
// another thread held one would wait for ever. So a fork waits until no other thread is building.
#pragma once

#include <nanobind/nanobind.h>

namespace dojo::python {

/// While it lives, this thread is without the GIL, and Python's other threads do not fork.
class Building {
 public:
  Building();
  Building(const Building&) = delete;
  Building& operator=(const Building&) = delete;
  ~Building();

 private:
  nanobind::gil_scoped_release unlocked_;
};

/// For long work such as a search, at a point where it holds no lock.
void let_forks_pass();

void make_forks_wait_for_builds();

}  // namespace dojo::python

// Just enough of CUDA to run Dojo's generated code on the CPU, as plain C++.
//
// Each thread of a block is a coroutine. A warp runs on alone until the next barrier, and every
// other block takes its threads in reverse, so a missing barrier gives a wrong result. Each
// allocation ends at an unmapped page.
#pragma once

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(threads)

struct dim3 {
  explicit dim3(unsigned count = 1) : x(count) {}
  unsigned x;
};

struct alignas(16) float4 {
  float x, y, z, w;
};

static dim3 threadIdx, blockIdx;

namespace stand_in {

constexpr int kWarp = 32;
constexpr int kMostThreads = 1024;
constexpr size_t kStackBytes = 256 << 10;

enum class Stop { Shuffle, Barrier, End };

struct Thread {
  jmp_buf place;
  bool exists;
  Stop stop;
  uint64_t offered;
};

static Thread threads[kMostThreads];
static jmp_buf scheduler;
static void (*kernel_caller)(void (*)(), void**);
static void (*current_kernel)();
static void** current_arguments;

static void require(bool condition, const char* fault) {
  if (condition) return;
  std::fprintf(stderr, "the stand-in for CUDA: %s\n", fault);
  std::abort();
}

__attribute__((noinline)) static void pause_at(Stop stop) {
  threads[threadIdx.x].stop = stop;
  if (_setjmp(threads[threadIdx.x].place) == 0) _longjmp(scheduler, 1);
}

static void run_kernels() {
  while (true) {
    kernel_caller(current_kernel, current_arguments);
    pause_at(Stop::End);
  }
}

static void start_thread() {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = std::malloc(kStackBytes);
  context.uc_stack.ss_size = kStackBytes;
  makecontext(&context, run_kernels, 0);
  setcontext(&context);
}

__attribute__((noinline)) static Stop resume(int number) {
  threadIdx.x = number;
  if (_setjmp(scheduler) != 0) return threads[threadIdx.x].stop;
  if (std::exchange(threads[number].exists, true)) _longjmp(threads[number].place, 1);
  start_thread();
  std::abort();
}

/// Runs `count` members in turn, which must all stop for the same reason.
template <class Run>
static Stop run_all(int count, Run run) {
  const bool is_reversed = blockIdx.x % 2 == 1;
  const Stop first = run(is_reversed ? count - 1 : 0);
  for (int at = 1; at < count; ++at) {
    require(run(is_reversed ? count - 1 - at : at) == first, "threads that must meet do not");
  }
  return first;
}

static void run_block(int count) {
  const auto run_warp = [&](int warp) {
    const auto run_lane = [&](int lane) { return resume(warp * kWarp + lane); };
    Stop stop = Stop::Shuffle;
    while (stop == Stop::Shuffle) {
      stop = run_all(std::min(kWarp, count - warp * kWarp), run_lane);
    }
    return stop;
  };
  while (run_all((count + kWarp - 1) / kWarp, run_warp) != Stop::End) {
  }
}

template <class T>
static T value_of_thread(T own, unsigned other) {
  std::memcpy(&threads[threadIdx.x].offered, &own, sizeof own);
  pause_at(Stop::Shuffle);
  std::memcpy(&own, &threads[other].offered, sizeof own);
  pause_at(Stop::Shuffle);
  return own;
}

template <class T>
static T argument_at(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class... Parameters, size_t... kPositions>
static void call_with(void (*kernel)(Parameters...), void** arguments,
                      std::index_sequence<kPositions...>) {
  kernel(argument_at<Parameters>(arguments[kPositions])...);
}

}  // namespace stand_in

static float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

static void __syncthreads() { stand_in::pause_at(stand_in::Stop::Barrier); }

template <class T>
static T __shfl_sync(unsigned, T value, unsigned lane, unsigned width) {
  return stand_in::value_of_thread(value, threadIdx.x / width * width + lane);
}

template <class T>
static T __shfl_down_sync(unsigned, T value, unsigned gap, unsigned width) {
  return stand_in::value_of_thread(value,
                                   threadIdx.x + (threadIdx.x % width + gap < width ? gap : 0));
}

static void atomicMax(int* place, int value) { *place = std::max(*place, value); }

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
using cudaStream_t = struct CUstream_st*;

template <class... Parameters>
static cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
                                    void** arguments, size_t, cudaStream_t) {
  stand_in::require(threads.x <= stand_in::kMostThreads, "a block has too many threads");
  stand_in::current_kernel = reinterpret_cast<void (*)()>(kernel);
  stand_in::current_arguments = arguments;
  stand_in::kernel_caller = [](void (*any)(), void** places) {
    stand_in::call_with(reinterpret_cast<void (*)(Parameters...)>(any), places,
                        std::index_sequence_for<Parameters...>());
  };
  for (blockIdx.x = 0; blockIdx.x < blocks.x; ++blockIdx.x) {
    stand_in::run_block(threads.x);
  }
  return cudaSuccess;
}

/// The mapping's first page holds its length.
static cudaError_t cudaMalloc(void** memory, size_t bytes) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t length = (bytes + page - 1) / page * page + 2 * page;
  void* const mapping =
      mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* const guard = static_cast<char*>(mapping) + length - page;
  mprotect(guard, page, PROT_NONE);
  *static_cast<size_t*>(mapping) = length;
  *memory = std::memset(guard - bytes, 0xFF, bytes);
  return cudaSuccess;
}

static cudaError_t cudaFree(void* memory) {
  const size_t page = sysconf(_SC_PAGESIZE);
  if (memory == nullptr) return cudaSuccess;
  auto* const mapping =
      reinterpret_cast<size_t*>(reinterpret_cast<uintptr_t>(memory) / page * page - page);
  munmap(mapping, *mapping);
  return cudaSuccess;
}

static cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

static cudaError_t cudaMallocAsync(void** memory, size_t bytes, cudaStream_t) {
  return cudaMalloc(memory, bytes);
}
static cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }
static cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
static cudaError_t cudaGetLastError() { return cudaSuccess; }

static cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

#include "backend/emit/gpu/drivers.h"

#include "emit_c.h"

namespace dojo::emit {
namespace {

constexpr std::string_view kCudaManual =
    R"( * Arrays and the workspace are in the memory of the current CUDA device. A call adds its work to the
 * stream, which is a cudaStream_t or null, and waits for it only if it must test subscripts.)";

constexpr std::string_view kOpenClManual =
    R"( * Arrays and the workspace are buffers of the queue's context, and the queue must run in order. A
 * call adds its work to the queue, and waits for it only if it must test subscripts. The first call
 * for a context and device compiles the kernels, which then stay until the process ends.)";

}  // namespace

const Driver& driver_of(const Target& target) {
  static constexpr Driver kCuda{"",          "struct CUstream_st *", "stream",
                                kCudaManual, c_text::cuda_types,     c_text::cuda_driver};
  static constexpr Driver kOpenCl{"cl_mem ",     "cl_command_queue ",  "queue",
                                  kOpenClManual, c_text::opencl_types, c_text::opencl_driver};
  return target.is(Architecture::Cuda) ? kCuda : kOpenCl;
}

}  // namespace dojo::emit

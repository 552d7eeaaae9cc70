// What the parts of the stand-in libcuda share. It is compiled against NVIDIA's own cuda.h, so its
// signatures and versioned names are the real ones.
//
// The environment describes the fake machine:
//   STANDIN_DRIVER        the CUDA version that the driver supports (13000)
//   STANDIN_CAPABILITIES  two digits for each GPU, such as "61,86"; empty for none (the kernels')
//   STANDIN_SMS           multiprocessors on each (4)
//   STANDIN_MEMORY        bytes of device memory (2^30)
//   STANDIN_BATCHES       graph launches before the GPU dies (no limit)
#pragma once

#include <cuda.h>

#include <map>
#include <mutex>

namespace standin {

long setting(const char* name, long otherwise);

// Held by every call that needs a context.
extern std::mutex driver_lock;

// After a fault the context is dead, and every later call returns the same error.
extern CUresult sticky_error;

// For the kernels that have asked for more than the default 48 KiB.
extern std::map<CUfunction, unsigned> dynamic_shared_limits;

// The sticky error, or the lack of a context on this thread.
CUresult context_status();

}  // namespace standin

#define ENTER_CONTEXT()                                \
  const std::lock_guard guard(standin::driver_lock);   \
  if (const CUresult status = standin::context_status()) return status

// The kernels that the stand-in driver can launch.
#pragma once

#include <functional>
#include <string_view>

namespace standin {

// Copies a kernel's one argument, as a launch does, and returns the body of a thread.
using Kernel = std::function<void()> (*)(const void* argument);

// Null if there is none of that name.
Kernel find_kernel(std::string_view name);

// The __CUDA_ARCH__ that they were compiled for.
extern const int ARCHITECTURE;

}  // namespace standin

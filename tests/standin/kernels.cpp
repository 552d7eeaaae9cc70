// The product's kernel sources, unchanged. The include path puts this folder's ptx/ before theirs.

#include "kernels.h"

#include "device.h"

#include <conv.cu>
#include <heads.cu>
#if __CUDA_ARCH__ == 900
#include <products.cu>
#include <tower.cu>
#endif

namespace standin {

template <class Params>
std::function<void()> bind(void (*kernel)(Params), const void* argument) {
  Params params;
  memcpy(&params, argument, sizeof params);
  return [=] { kernel(params); };
}

Kernel find_kernel(std::string_view name) {
#define OFFER(kernel) \
  if (name == #kernel) return [](const void* argument) { return bind(kernel, argument); }
#define OFFER_PRECISION(precision)    \
  OFFER(conv5_##precision##_tile256); \
  OFFER(conv3_##precision##_tile256); \
  OFFER(conv5_##precision##_tile64);  \
  OFFER(conv3_##precision##_tile64);  \
  OFFER(heads_##precision)
  OFFER_PRECISION(int8);
  OFFER_PRECISION(fp16);
#if __CUDA_ARCH__ == 900
  OFFER(tower_int8);
  OFFER(tower_fp16);
  OFFER(products_int8);
  OFFER(products_fp16);
#endif
  return nullptr;
}

const int ARCHITECTURE = __CUDA_ARCH__;

}  // namespace standin

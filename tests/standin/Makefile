# Builds $(OUT)/libcuda.so, the stand-in driver. docs/testing.md shows how to use it.
#
#   OUT      where to build
#   NVCC     locates cuda.h
#   ARCH     the __CUDA_ARCH__ to compile the kernels for
#   KERNELS  their sources

ARCH ?= 800
KERNELS ?= ../../kernels
NVCC ?= $(shell command -v nvcc)

# Without contraction a product and a sum are fused only where a kernel says fmaf.
CXXFLAGS := -std=c++20 -O2 -march=native -ffp-contract=off -fno-strict-aliasing -fPIC \
	-fno-semantic-interposition -Wall -Werror -Wno-unknown-pragmas -Wno-sign-compare \
	-Wno-maybe-uninitialized -MMD -MP \
	-I. -I$(KERNELS) -isystem $(dir $(NVCC))../include
OBJECTS := $(patsubst %.cpp,$(OUT)/%.o,$(wildcard *.cpp))

$(OUT)/libcuda.so: $(OBJECTS)
	$(CXX) -shared -Wl,-Bsymbolic -o $@ $^

$(OUT)/kernels.o: CXXFLAGS += -O3 -D__CUDA_ARCH__=$(ARCH)

$(OUT)/%.o: %.cpp Makefile
	@mkdir -p $(OUT)
	$(CXX) $(CXXFLAGS) -c -o $@ $<

-include $(OBJECTS:.o=.d)

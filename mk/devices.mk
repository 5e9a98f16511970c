# The optional layers for devices: OpenCL with VkFFT, and CUDA with cuFFT.
OPENCL_CFLAGS := $(if $(filter-out no,$(OPENCL)),-isystem $(OPENCL)/include) $(if $(VKFFT),-isystem $(VKFFT))
OPENCL_LIBS := $(foreach folder,$(if $(filter-out no,$(OPENCL)),$(wildcard $(OPENCL)/lib $(OPENCL)/lib64)),\
    -L$(folder) -Wl,-rpath,$(folder)) -lOpenCL
OPENCL_PROBE = $(CC) $(CPPFLAGS) $(OPENCL_CFLAGS) -DCL_TARGET_OPENCL_VERSION=120
FOUND_opencl := $(strip $(if $(filter no,$(OPENCL)),,\
    $(if $(call links,$(OPENCL_PROBE),CL/cl.h,clFlush(0),$(LDFLAGS) $(OPENCL_LIBS)),\
    $(if $(shell $(OPENCL_PROBE) -DVKFFT_BACKEND=3 -include vkFFT.h -M -x c /dev/null >/dev/null 2>&1 && echo yes),\
    $(or $(OPENCL),on the default paths) $(VKFFT)))))
MISSING_opencl := optional; --device opencl needs OpenCL and VkFFT 1.2 (Debian: ocl-icd-opencl-dev libvkfft-dev), or set OPENCL and VKFFT

# Only on request: a login node's toolkit is often missing from the nodes that have no GPU.
# NVIDIA's HPC SDK has cuda/VERSION beside math_libs/VERSION, and links to the default version in both.
CUDA_ROOT := $(if $(CUDA),$(or $(realpath $(CUDA)),$(CUDA)))
CUDA_PREFIXES := $(if $(CUDA),$(CUDA) $(realpath $(addprefix $(CUDA_ROOT)/,\
    ../../math_libs/$(notdir $(CUDA_ROOT)) $(if $(filter cuda,$(notdir $(CUDA_ROOT))),../math_libs) cuda math_libs)))
cuda_library = $(firstword $(wildcard $(foreach folder,$(foreach prefix,$(CUDA_PREFIXES),$(prefix)/lib64 $(prefix)/lib),\
    $(folder)/lib$1.so $(folder)/lib$1.so.*)))
CUDA_FILES := $(if $(CUDA),$(foreach name,cufft nvrtc cudart,$(abspath $(call cuda_library,$(name)))))
CUDA_CFLAGS := $(addprefix -isystem ,$(wildcard $(CUDA_PREFIXES:%=%/include)))
CUDA_LIBS := $(foreach folder,$(sort $(dir $(CUDA_FILES))),-L$(folder) -Wl,-rpath,$(folder)) $(addprefix -l:,$(notdir $(CUDA_FILES)))
FOUND_cuda := $(if $(word 3,$(CUDA_FILES)),$(if $(call links,$(CC) $(CUDA_CFLAGS) -include cuda_runtime_api.h,cufft.h,cudaLibraryUnload(0),$(CUDA_LIBS)),$(CUDA)))
MISSING_cuda := optional; for --device cuda, set CUDA to the prefix of a toolkit from 12.8 on, with cuFFT and NVRTC
$(if $(CUDA),$(if $(FOUND_cuda),,$(error $(CUDA) is no CUDA toolkit from 12.8 on with cuFFT and NVRTC)))

DEVICE_FOLDERS := $(if $(FOUND_opencl),device/opencl) $(if $(FOUND_cuda),device/cuda)
DEVICE_CFLAGS := $(if $(FOUND_opencl),-DHAVE_OPENCL $(OPENCL_CFLAGS)) $(if $(FOUND_cuda),-DHAVE_CUDA $(CUDA_CFLAGS))
DEVICE_LIBS := $(if $(FOUND_opencl),$(OPENCL_LIBS)) $(if $(FOUND_cuda),$(CUDA_LIBS))
FT_LIBS := $(DEVICE_LIBS) $(FT_LIBS)
DEVICE_OBJECTS := $(call layer_objects,device engine/device $(DEVICE_FOLDERS))
LIBRARY_OBJECTS += $(DEVICE_OBJECTS)
$(CORE): $(DEVICE_OBJECTS)
$(OBJ)/tests/c/cuda_check.o: private FEATURES += $(DEVICE_CFLAGS)
$(OBJ)/common/device/%.o: private FEATURES += $(DEVICE_CFLAGS)
# VkFFT only writes kernels, and takes minutes to optimise.
$(OBJ)/common/device/opencl/vkfft.o: private FEATURES += -O0 -g0

# The kernels' source, as C strings.
KERNEL_TEXTS := $(BUILD)/include/device_arguments.inc $(BUILD)/include/device_kernels.inc
$(BUILD)/include/device_arguments.inc: common/device/arguments.h
$(BUILD)/include/device_kernels.inc: common/device/kernels.cl
$(KERNEL_TEXTS):
	@mkdir -p $(@D)
	$(call step,embed)sed -e 's/[\\"]/\\&/g' -e 's/.*/"&\\n"/' $^ >$@
$(OBJ)/common/device/device.o $(OBJ)/common/device/device.c.tidy: $(KERNEL_TEXTS)

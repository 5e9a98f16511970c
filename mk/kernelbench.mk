# The benchmark of the 1D FFTs alone. It needs no communication library.
.PHONY: kernelbench
MKL ?= $(MKLROOT)
MKL_LIBRARY := $(if $(MKL),$(firstword $(wildcard $(MKL)/lib/libmkl_rt.so* $(MKL)/lib/intel64/libmkl_rt.so*)))
FOUND_mkl := $(if $(MKL_LIBRARY),$(if $(wildcard $(MKL)/include/mkl_dfti.h),$(MKL)))
MISSING_mkl := optional; set MKL to its prefix, and kernelbench times it too
# The newest MKL deprecates names for strides, whose successors older ones lack.
MKL_CFLAGS := $(if $(FOUND_mkl),-DHAVE_MKL -Wno-deprecated-declarations -isystem $(MKL)/include)
MKL_LIBS := $(if $(FOUND_mkl),$(MKL_LIBRARY) -Wl$(COMMA)-rpath$(COMMA)$(dir $(MKL_LIBRARY)))

kernelbench: $(BIN)/kernelbench $(if $(FOUND_cuda),$(BIN)/cufftbench)
$(OBJ)/kernelbench/mkl.o: private FEATURES += $(MKL_CFLAGS)
# MKL has functions with FFTW's names, so FFTW must come first.
$(BIN)/kernelbench: $(patsubst %.c,$(OBJ)/%.o,$(wildcard kernelbench/*.c)) $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FT_LIBS) $(MKL_LIBS)

$(OBJ)/kernelbench/cufft/main.o: private FEATURES += $(CUDA_CFLAGS)
$(BIN)/cufftbench: $(OBJ)/kernelbench/cufft/main.o $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FT_LIBS)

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
$(OBJ)/microbench/kernels/mkl.o: private FEATURES += $(MKL_CFLAGS)
# MKL has functions with FFTW's names, so FFTW must come first.
$(BIN)/kernelbench: $(patsubst %.c,$(OBJ)/%.o,$(wildcard microbench/kernels/*.c)) $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FT_LIBS) $(MKL_LIBS)

$(OBJ)/microbench/kernels/cufft/main.o: private FEATURES += $(CUDA_CFLAGS)
$(BIN)/cufftbench: $(OBJ)/microbench/kernels/cufft/main.o $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(FT_LIBS)

# libftbench beside the MPI libraries that are installed. `ftbench library` starts it.
HEFFTE_FLAGS := $(if $(HEFFTE),-isystem $(HEFFTE)/include)
HEFFTE_LIBS := $(if $(HEFFTE),$(foreach folder,$(wildcard $(HEFFTE)/lib $(HEFFTE)/lib64),-L$(folder) -Wl$(COMMA)-rpath$(COMMA)$(folder))) -lheffte
# Like FFTW's MPI library, it must be for this MPI, which only the user can know of a prefix.
FOUND_heffte := $(if $(and $(FOUND_mpi),$(or $(HEFFTE),$(FOUND_fftw-mpi))),$(call links,$(MPICC) $(HEFFTE_FLAGS),heffte_c.h,heffte_plan_destroy(0),$(HEFFTE_LIBS)))
MISSING_heffte := optional; set HEFFTE to the prefix of a shared heFFTe, and ftbench library times it too
# FFTW's threads must be OpenMP's too, or ours would spin against them.
FFTW_THREADS := $(if $(and $(FOUND_fftw-mpi),$(OPENMP)),$(if $(call fftw_links,$(CC) $(OPENMP),fftw3.h,fftw_init_threads(),-lfftw3_omp -lfftw3),-lfftw3_omp))
PEER_FLAGS := $(if $(FOUND_fftw-mpi),-DHAVE_FFTW_MPI) $(if $(FFTW_THREADS),-DHAVE_FFTW_THREADS) $(if $(FOUND_heffte),-DHAVE_HEFFTE $(HEFFTE_FLAGS))
LIBRARYBENCH_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard microbench/library/*.c))
$(LIBRARYBENCH_OBJECTS): private CC := $(MPICC)
$(LIBRARYBENCH_OBJECTS): private FEATURES += $(PEER_FLAGS)
$(BIN)/librarybench: $(LIBRARYBENCH_OBJECTS) $(LIB)/libftbench-mpi.a $(LIB)/libftbench-rma.a $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(MPI_LINK) -o $@ $^ $(if $(FOUND_heffte),$(HEFFTE_LIBS)) $(if $(FOUND_fftw-mpi),-lfftw3_mpi) $(FFTW_THREADS) $(FT_LIBS)
PROGRAMS += $(if $(FOUND_mpi),$(BIN)/librarybench)

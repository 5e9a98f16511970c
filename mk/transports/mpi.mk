# Cray's cc is the wrapper of every library whose module is loaded.
ifndef MPICC
MPICC := $(if $(and $(CRAYPE_VERSION)$(PE_ENV),$(call links,cc,mpi.h,MPI_Init(0$(COMMA) 0))),cc,mpicc)
endif
FOUND_mpi := $(if $(call links,$(MPICC),mpi.h,MPI_Init(0$(COMMA) 0)),$(MPICC) ($(shell command -v $(firstword $(MPICC)))))
# The Fortran wrapper of the same MPI, for CMake.
MPIFORT = $(shell command -v $(patsubst cc,ftn,$(subst mpicc,mpifort,$(firstword $(MPICC)))))
MISSING_mpi := install an MPI-3 library (Debian: libopenmpi-dev), or set MPICC

# Open MPI 5 has the calls, though it says that it is MPI 3.
PARTITIONED := $(if $(call links,$(MPICC),mpi.h,MPI_Pready(0$(COMMA) MPI_REQUEST_NULL)),-DHAVE_PARTITIONED)

$(patsubst %.c,$(OBJ)/%.o,$(wildcard mpi/*.c)): $(OBJ)/%.o: %.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(MPICC) $(COMPILE) $(FFTW_CFLAGS) $(PARTITIONED) -c $< -o $@

$(OBJ)/mpi/runtime-rma.o: SIDES := -DONE_SIDED
$(foreach name,mpi rma fftw-mpi,$(OBJ)/mpi/runtime-$(name).o): $(OBJ)/mpi/runtime-%.o: mpi/runtime.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(MPICC) $(COMPILE) $(PARTITIONED) -DTRANSPORT_NAME='"$*"' $(SIDES) -c $< -o $@

# In C++, mpi.h would otherwise need a library of bindings that left the standard with MPI-3.
NO_MPI_CXX := -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
MPI_LINK := $(MPICC) $(CFLAGS) $(LDFLAGS)
# $(call mpi_transport,NAME,STEM OF ITS FILES,OTHER FILES)
define mpi_transport
$1.objects := $(patsubst %,$(OBJ)/mpi/%.o,$2 $3)
$1.api := $(OBJ)/mpi/$2_api.o
$1.runtime := $(C_MAIN) $(OBJ)/mpi/runtime-$1.o
$1.loops := $(OBJ)/mpi/$2_loops.o
$1.headers := mpi/include/ftbench_$1.h
$1.link = $$(MPI_LINK)
$1.shared := yes
$1.cflags = $$(call wrapper_flags,$$(MPICC),-I%) $(NO_MPI_CXX)
$1.ldflags = $$(call wrapper_flags,$$(MPICC),-L% -l% -Wl%)
endef
ifneq ($(FOUND_mpi),)
$(eval $(call mpi_transport,mpi,two_sided,ranks open_mpi channels collective node_memory))
$(eval $(call mpi_transport,rma,rma,ranks open_mpi window window_lock window_seal))
$(foreach name,mpi rma,$(eval $(call transport,$(name))))
endif
$(eval $(call toolchain,mpi,$(mpi.programs) $(rma.programs)))

# The peer has its own solver, and uses the two-sided transport for everything else.
# A library built for another MPI would link and then crash, so both must be Open MPI, or neither.
FFTW_MPI_FILE := $(firstword $(wildcard $(FFTW_FOLDERS:%=%/libfftw3_mpi.*) $(shell $(CC) -print-file-name=libfftw3_mpi.so 2>/dev/null)))
FFTW_MPI_IS_OPEN := $(if $(FFTW_MPI_FILE),$(shell grep -qa ompi_mpi_ $(FFTW_MPI_FILE) && echo yes))
MPI_IS_OPEN := $(call links,$(MPICC),mpi.h,OPEN_MPI)
FOUND_fftw-mpi := $(if $(filter $(FFTW_MPI_IS_OPEN)-,$(MPI_IS_OPEN)-),$(call fftw_links,$(MPICC),fftw3-mpi.h,(fftw_mpi_init()$(COMMA) 0),-lfftw3_mpi -lfftw3))
MISSING_fftw-mpi := optional; install FFTW's MPI library for this MPI (Debian: libfftw3-mpi-dev)

$(BIN)/ft-fftw-mpi: $(filter-out %/solver.o,$(FT_OBJECTS)) $(C_MAIN) \
    $(patsubst %,$(OBJ)/mpi/%.o,fftw_solver runtime-fftw-mpi two_sided ranks open_mpi channels collective node_memory) $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(MPI_LINK) -o $@ $^ -lfftw3_mpi $(FT_LIBS)
PROGRAMS += $(if $(FOUND_fftw-mpi),$(BIN)/ft-fftw-mpi)
$(eval $(call toolchain,fftw-mpi,$(BIN)/ft-fftw-mpi))

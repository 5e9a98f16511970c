# The drop-in for FFTW-MPI. It passes on what it does not serve, so it needs the real one as a shared library.
DROPIN_SINGLE := $(if $(FOUND_fftw-mpi),$(call fftw_links,$(MPICC),fftw3-mpi.h,(fftwf_mpi_init()$(COMMA) 0),-lfftw3f_mpi -lfftw3f))
HAS_DROPIN := $(and $(FOUND_fftw-mpi),$(SHARED_LINKS),$(filter-out %.a %.la,$(wildcard $(dir $(FFTW_MPI_FILE))libfftw3_mpi.*)))
DROPIN := $(if $(HAS_DROPIN),$(LIB)/libftbench-fftw3-mpi.so)
FOUND_drop-in := $(DROPIN)
MISSING_drop-in := optional; the drop-in for FFTW-MPI needs a shared libfftw3_mpi for this MPI (Debian: libfftw3-mpi-dev)

DROPIN_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard dropin/*.c))
DROPIN_SINGLES := $(if $(DROPIN_SINGLE),$(patsubst %,$(OBJ)/dropin/%_single.o,executors fftw planners))
$(DROPIN_OBJECTS): private CC := $(MPICC)
$(DROPIN_SINGLES): $(OBJ)/dropin/%_single.o: dropin/%.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(MPICC) $(COMPILE) $(FFTW_CFLAGS) $(PRECISION_single) -c $< -o $@

ifneq ($(DROPIN),)
$(DROPIN): $(DROPIN_OBJECTS) $(DROPIN_SINGLES) $(SUPPORT) $(patsubst %,$(LIB)/libftbench%.so,-mpi -rma) $(LIB)/libftbench.so dropin/exports.map
$(DROPIN): private SHARED_LINK = $(MPI_LINK)
$(DROPIN): private SHARED_LIBS = $(FFTW_LDFLAGS) $(if $(DROPIN_SINGLE),-lfftw3f_mpi -lfftw3f) -lfftw3_mpi -lfftw3 -ldl
$(DROPIN): private EXPORTS := dropin/exports.map
LIBRARIES += $(DROPIN)
all libraries: $(DROPIN)
endif
$(eval $(call toolchain,drop-in,$(DROPIN)))

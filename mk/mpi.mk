MPICC ?= mpicc
FOUND_mpi := $(if $(call links,$(MPICC),mpi.h,MPI_Init(0$(COMMA) 0)),$(MPICC) ($(shell command -v $(firstword $(MPICC)))))
MISSING_mpi := install an MPI-3 library (Debian: libopenmpi-dev), or set MPICC

$(OBJ)/mpi/%.o: mpi/%.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(MPICC) $(COMPILE) $(FFTW_CFLAGS) -c $< -o $@

mpi_objects = $(C_MAIN) $(patsubst %,$(OBJ)/mpi/%.o,runtime $1)
MPI_LINK := $(MPICC) $(CFLAGS) $(LDFLAGS)
ifneq ($(FOUND_mpi),)
$(eval $(call transport_programs,mpi,$(call mpi_objects,two_sided collective),$(OBJ)/mpi/two_sided_loops.o,$(MPI_LINK)))
$(eval $(call transport_programs,rma,$(call mpi_objects,rma window collective),$(OBJ)/mpi/rma_loops.o,$(MPI_LINK)))
endif
$(eval $(call toolchain,mpi,$(PROGRAMS)))

# The peer has its own solver, and uses the two-sided transport for everything else.
# A library built for another MPI would link and then crash, so both must be Open MPI, or neither.
FFTW_MPI_FILE := $(firstword $(wildcard $(FFTW_FOLDERS:%=%/libfftw3_mpi.*) $(shell $(CC) -print-file-name=libfftw3_mpi.so 2>/dev/null)))
FFTW_MPI_IS_OPEN := $(if $(FFTW_MPI_FILE),$(shell grep -qa ompi_mpi_ $(FFTW_MPI_FILE) && echo yes))
MPI_IS_OPEN := $(call links,$(MPICC),mpi.h,OPEN_MPI)
FOUND_fftw-mpi := $(if $(filter $(FFTW_MPI_IS_OPEN)-,$(MPI_IS_OPEN)-),$(call fftw_links,$(MPICC),fftw3-mpi.h,(fftw_mpi_init()$(COMMA) 0),-lfftw3_mpi -lfftw3))
MISSING_fftw-mpi := optional; install FFTW's MPI library for this MPI (Debian: libfftw3-mpi-dev)

$(OBJ)/mpi/two_sided_peer.o: mpi/two_sided.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(MPICC) $(COMPILE) -DTRANSPORT_NAME='"fftw-mpi"' -c $< -o $@

$(BIN)/ft-fftw-mpi: $(filter-out %/solver.o,$(FT_OBJECTS)) $(call mpi_objects,fftw_solver two_sided_peer collective) $(CORE)
	@mkdir -p $(@D)
	$(MPI_LINK) -o $@ $^ -lfftw3_mpi $(FT_LIBS)
PROGRAMS += $(if $(FOUND_fftw-mpi),$(BIN)/ft-fftw-mpi)
$(eval $(call toolchain,fftw-mpi,$(BIN)/ft-fftw-mpi))

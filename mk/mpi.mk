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
$(eval $(call transport_programs,rma,$(call mpi_objects,rma window),$(OBJ)/mpi/rma_loops.o,$(MPI_LINK)))
endif
$(eval $(call toolchain,mpi,$(PROGRAMS)))

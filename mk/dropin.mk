# The drop-in for FFTW-MPI: a shim that needs only the C library, and a back end for each MPI.
MPI_RPATHS := $(patsubst -L%,-Wl$(COMMA)-rpath$(COMMA)%,$(call wrapper_flags,$(MPICC),-L%))
MPI_NAME := $(if $(and $(FOUND_mpi),$(SHARED_LINKS)),$(shell out=$$(mktemp) && \
    $(MPICC) $(LDFLAGS) mpi/dropin/print_mpi_name.c $(MPI_RPATHS) -o "$$out" >/dev/null 2>&1 && "$$out" 2>/dev/null; rm -f "$$out"))
SHIM := $(LIB)/libftbench-fftw3-mpi.so
BACKEND := $(LIB)/libftbench-fftw3-mpi-$(MPI_NAME).so
FOUND_drop-in := $(if $(MPI_NAME),$(SHIM) (for $(MPI_NAME)))
MISSING_drop-in := optional; the drop-in for FFTW-MPI needs shared libraries, and an MPI whose programs start on this machine

SHIM_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard mpi/dropin/shim/*.c))
SHIM_SINGLES := $(patsubst %,$(OBJ)/mpi/dropin/shim/%_single.o,executors planners)
$(SHIM_SINGLES): $(OBJ)/%_single.o: %.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(CC) $(COMPILE) $(PRECISION_single) -c $< -o $@

$(SHIM): $(SHIM_OBJECTS) $(SHIM_SINGLES) mpi/dropin/shim/exports.map
$(SHIM): private SHARED_LINK = $(CC) $(CFLAGS) $(LDFLAGS)
$(SHIM): private SHARED_LIBS = $(FFTW_LDFLAGS) -ldl -lpthread
$(SHIM): private EXPORTS := mpi/dropin/shim/exports.map

# It takes MPI from the program. Its own objects go before those of the core with the same names.
BACKEND_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard mpi/dropin/backend/*.c))
$(BACKEND_OBJECTS): private CC := $(MPICC)
$(BACKEND): mpi/dropin/backend/exports.map $(BACKEND_OBJECTS) $(sort $(mpi.objects) $(rma.objects)) $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--version-script=$< -o $@ $(filter-out $<,$^) -lpthread -lm

.PHONY: install-backend
install-backend: $(BACKEND)
	$(Q)install -d $(call installed,lib)
	$(Q)install -m 755 $< $(call installed,lib)

ifneq ($(MPI_NAME),)
LIBRARIES += $(SHIM)
all libraries: $(SHIM) $(BACKEND)
install-libraries: install-backend
endif
$(eval $(call toolchain,drop-in,$(SHIM) $(BACKEND)))

OSHCC ?= oshcc
FOUND_shmem := $(if $(call links,$(OSHCC),shmem.h,shmem_my_pe()),$(OSHCC) ($(shell command -v $(firstword $(OSHCC)))))
MISSING_shmem := install OpenSHMEM (Debian: it comes with libopenmpi-dev), or set OSHCC

$(OBJ)/shmem/%.o: shmem/%.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(OSHCC) $(COMPILE) -c $< -o $@

ifneq ($(FOUND_shmem),)
$(eval $(call transport_programs,shmem,$(C_MAIN) $(OBJ)/shmem/transport.o,$(OBJ)/shmem/loops.o,$(OSHCC) $(CFLAGS) $(LDFLAGS),-ldl))
endif
$(eval $(call toolchain,shmem,$(filter %-shmem,$(PROGRAMS))))

# Cray's cc is the wrapper of every library whose module is loaded.
ifndef OSHCC
OSHCC := $(if $(and $(CRAYPE_VERSION)$(PE_ENV),$(call links,cc,shmem.h,shmem_my_pe())),cc,oshcc)
endif
FOUND_shmem := $(if $(call links,$(OSHCC),shmem.h,shmem_my_pe()),$(OSHCC) ($(shell command -v $(firstword $(OSHCC)))))
MISSING_shmem := install OpenSHMEM (Debian: it comes with libopenmpi-dev; Cray: module load cray-openshmemx), or set OSHCC

$(OBJ)/shmem/%.o: shmem/%.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(OSHCC) $(COMPILE) -c $< -o $@

shmem.objects := $(OBJ)/shmem/transport.o
shmem.api := $(OBJ)/shmem/api.o
shmem.runtime := $(C_MAIN) $(OBJ)/shmem/runtime.o
shmem.loops := $(OBJ)/shmem/loops.o
shmem.headers := shmem/include/ftbench_shmem.h
shmem.link := $(OSHCC) $(CFLAGS) $(LDFLAGS)
shmem.libs := -ldl
shmem.shared := yes
shmem.cflags = $(call wrapper_flags,$(OSHCC),-I%)
shmem.ldflags = $(call wrapper_flags,$(OSHCC),-L% -l% -Wl%) -ldl
ifneq ($(FOUND_shmem),)
$(eval $(call transport,shmem))
endif
$(eval $(call toolchain,shmem,$(shmem.programs)))

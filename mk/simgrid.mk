# The simulated program. SMPI replaces the clock, so it compiles its own copy of what it needs.
SMPICC ?= smpicc
FOUND_simgrid := $(shell command -v $(SMPICC))
MISSING_simgrid := optional; ftbench simulate needs SimGrid (Debian: libsimgrid-dev), or set SMPICC

SIMULATED_SOURCES := $(PLAN_SOURCES) $(wildcard common/execute/*.c) \
    common/base/memory.c $(patsubst %,common/machine/%.c,cards files host locking memory_limits sockets stores) \
    $(patsubst %,common/transport/%.c,agreement transport) \
    $(patsubst %,common/runtime/%.c,allocate command_line job json launch lock_watch start status text) \
    $(patsubst %,mpi/%.c,channels collective node_memory open_mpi ranks runtime simulated two_sided)

$(OBJ)/simulated/%.o: %.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(SMPICC) -std=gnu11 -D_GNU_SOURCE -DSMPI_NO_OVERRIDE_MALLOC -DMOST_RECEIVES=0x7fffffff $(WARNINGS) $(INCLUDES) -O2 -MMD -MP -DTRANSPORT_NAME='"mpi"' -c $< -o $@

$(BIN)/simulated-ft: $(SIMULATED_SOURCES:%.c=$(OBJ)/simulated/%.o)
	@mkdir -p $(@D)
	$(call step,link)$(SMPICC) -o $@ $^ -lpthread -lm
PROGRAMS += $(if $(FOUND_simgrid),$(BIN)/simulated-ft)
$(eval $(call toolchain,simgrid,$(BIN)/simulated-ft))

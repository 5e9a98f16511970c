# The simulated program. SMPI replaces the clock, so it compiles its own copy of what it needs.
SMPICC ?= smpicc
FOUND_simgrid := $(shell command -v $(SMPICC))
MISSING_simgrid := optional; ftbench simulate needs SimGrid (Debian: libsimgrid-dev), or set SMPICC

SIMULATED_SOURCES := common/start.c $(wildcard common/plan/*.c common/problem/*.c) \
    $(filter-out %/workspace.c,$(wildcard common/algorithm/*.c)) common/engine/stores.c \
    $(patsubst %,common/base/%.c,error files json memory options text) \
    $(patsubst %,common/job/%.c,all_to_all job scratch) \
    $(patsubst %,mpi/%.c,collective runtime simulated two_sided)

$(OBJ)/simulated/mpi/two_sided.o: FOLD := -Dallocate_segment=folded_segment
$(OBJ)/simulated/%.o: %.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(SMPICC) -std=gnu11 -D_GNU_SOURCE -DSMPI_NO_OVERRIDE_MALLOC $(WARNINGS) $(INCLUDES) -O2 -MMD -MP $(FOLD) -c $< -o $@

$(BIN)/simulated-ft: $(SIMULATED_SOURCES:%.c=$(OBJ)/simulated/%.o)
	@mkdir -p $(@D)
	$(SMPICC) -o $@ $^ -lm
PROGRAMS += $(if $(FOUND_simgrid),$(BIN)/simulated-ft)
$(eval $(call toolchain,simgrid,$(BIN)/simulated-ft))

# The demo, the tests and the linters. Only these install anything.
.PHONY: demo results compare-commit test test-full test-turns test-components test-rdma test-programs test-installation test-sanitized test-portable test-gasnet-par test-mpich lint lint-build lint-c packages-demo packages-test packages-lint

packages-demo packages-test packages-lint: packages-%:
	@CC=$(call quote,$(CC)) PYTHON=$(call quote,$(PYTHON)) HAVE_FFTW=$(if $(FOUND_fftw),yes) \
	    HAVE_MPI=$(if $(FOUND_mpi),yes) scripts/install-packages.sh $*

# All CPUs, unless the user has chosen.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# Make starts again after installing, to find what is new.
demo: packages-demo
	@$(MAKE) --no-print-directory $(JOBS) python all
	$(Q)rm -rf $(BUILD)/demo
	$(BIN)/ftbench compare --quick --budget 140s --out $(BUILD)/demo

# NAS_FT is the folder of the NAS program ft.C.x.
results: all kernelbench python
	scripts/results.sh $(BIN)/ftbench $(BUILD)/results

# The working tree's speed against that of COMMIT. COMPARE has further options of ftbench compare.
COMMIT ?= HEAD
COMPARE ?= --class A --transport mpi --algorithm slabs
compare-commit: python
	@$(MAKE) --no-print-directory $(JOBS) all
	+$(Q)MAKE=$(call quote,$(MAKE) --no-print-directory $(JOBS)) scripts/compare-commit.sh $(BUILD) $(call quote,$(COMMIT)) $(COMPARE)

UNIT_TESTS := $(patsubst tests/c/%.c,$(BUILD)/test/%,$(wildcard tests/c/*_test.c))
$(UNIT_TESTS) $(BUILD)/test/cuda_check: $(BUILD)/test/%: $(OBJ)/tests/c/%.o $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(CORE) $(FT_LIBS)
$(BUILD)/test/microbench_test: $(OBJ)/microbench/pairing.o $(OBJ)/microbench/landmarks.o

MPI_CHECK := $(if $(FOUND_mpi),$(BUILD)/test/mpi_check)
$(OBJ)/tests/c/mpi_check.o: private CC := $(MPICC)
$(BUILD)/test/mpi_check: $(OBJ)/tests/c/mpi_check.o $(sort $(mpi.objects) $(rma.objects)) $(rma.api) $(CORE)
	@mkdir -p $(@D)
	$(call step,link)$(MPI_LINK) -rdynamic -o $@ $^ $(FT_LIBS) -ldl

# FT on transports whose puts complete as late as they may. These libraries are static, so nothing can be preloaded.
LATE_PROGRAMS := $(if $(filter smp,$(GASNET_NETWORKS)),$(BUILD)/test/late-gasnet-smp) $(if $(filter smp,$(UPC_NETWORKS)),$(BUILD)/test/late-upc-smp)
$(OBJ)/gasnet-smp/late_puts.o: tests/c/late_puts_gasnet.c $(OBJ)/gasnet-smp/transport.o
	$(call step,compile)$(call gasnet_variable,smp,CC) $(WARNINGS) $(INCLUDES) $(call gasnet_includes,smp) $(call gasnet_variable,smp,CFLAGS) -c $< -o $@
$(OBJ)/upc-smp/late_puts.o: tests/c/late_puts_upc.upc $(OBJ)/upc-smp/transport.o
	$(call step,compile)$(call upc_command,smp) $(INCLUDES) -c $< -o $@
$(LATE_PROGRAMS): $(BUILD)/test/late-%: $(OBJ)/%/late_puts.o $(BUILD)/test/ft-% $(BIN)/ft-%
	$(call step,link)$($*.link) -o $@ $< $(FT_OBJECTS) $(filter-out %/transport.o,$($*.objects)) $($*.api) $($*.runtime) \
	    $(CORE) $(call forwarded,$($*.forward),$(FT_LIBS)) $($*.libs)

test-programs: all libraries kernelbench $(TEST_PROGRAMS) $(LATE_PROGRAMS) $(UNIT_TESTS) $(MPI_CHECK)

# The tests move this elsewhere, and build users' programs against it.
test-installation: test-programs
	@rm -rf $(BUILD)/installed
	@$(MAKE) --no-print-directory install DESTDIR= PREFIX=$(BUILD)/installed PYTHON_PACKAGES=no

# The MPI programs again: sanitized, with transfers split as if ints were tiny and few receives; with every vector
# width, whatever the CPU has; and on MPICH.
ONLY_MPI := UPCC=none GASNET=none OSHCC=false
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
test-sanitized:
	@$(if $(call links,$(CC) $(SANITIZE),stdlib.h,getenv("")),\
	    $(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized $(ONLY_MPI) OPENCL=no CFLAGS='$(SANITIZE)' CPPFLAGS='-DLARGEST_COUNT=1000 -DMOST_RECEIVES=3 $(shell grep -qs avx512f /proc/cpuinfo || echo -DNO_AVX512)' \
	    $(foreach name,mpi rma,$(BUILD)/sanitized/bin/ft-$(name) $(BUILD)/sanitized/bin/net-$(name) $(BUILD)/sanitized/test/library-$(name)))
test-portable:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/portable $(ONLY_MPI) OPENCL=no CFLAGS='-O1 $(if $(IS_X86),-march=native)' CPPFLAGS=-DPORTABLE_VECTORS $(BUILD)/portable/bin/ft-mpi $(BUILD)/portable/test/library-mpi
PAR_NETWORKS ?= udp
PAR_PROGRAMS = $(foreach name,$(PAR_NETWORKS),$(if $(wildcard $(GASNET_FOLDERS:%=%/gasnet-$(name)-par.pc)),$(BUILD)/par/bin/ft-gasnet-$(name)))
test-gasnet-par: test-programs
	@$(if $(strip $(PAR_PROGRAMS)),\
	    $(MAKE) --no-print-directory BUILD=$(BUILD)/par CORE_OBJ=$(OBJ) GASNET_MODE=par NETWORKS='$(PAR_NETWORKS)' $(PAR_PROGRAMS))
test-mpich: test-programs
	@$(if $(shell command -v mpicc.mpich),$(MAKE) --no-print-directory BUILD=$(BUILD)/mpich CORE_OBJ=$(OBJ) $(ONLY_MPI) MPICC=mpicc.mpich mpi drop-in $(BUILD)/mpich/test/library-mpi $(BUILD)/mpich/test/library-rma)

# The tests start Python hundreds of times, so it must keep what it compiles.
PYTEST = PYTHONDONTWRITEBYTECODE= $(VENV)/bin/pytest --build=$(BUILD) $(if $(FOUND_cuda),--cuda=$(call quote,$(CUDA_CFLAGS) $(CUDA_LIBS)))
test test-full: packages-test
	@$(if $(filter test-full,$@),$(if $(FOUND_fftw-mpi),HAVE_FFTW=yes HAVE_MPI=yes PYTHON=$(call quote,$(PYTHON)) scripts/install-packages.sh $@))
	@$(MAKE) --no-print-directory $(JOBS) $(VENV)/development test-installation test-sanitized test-portable test-gasnet-par test-mpich
	$(Q)$(PYTEST) --mpicc=$(call quote,$(MPICC)) --require='$(REQUIRE)' -n 3 --dist=worksteal \
	    $(if $(filter test-full,$@),--full) $(PYTEST_FLAGS)

# These measure times, so they run one by one, and need an idle machine.
test-turns: packages-test
	@$(MAKE) --no-print-directory $(JOBS) all $(VENV)/development
	$(Q)$(PYTEST) --require='$(REQUIRE)' --show-capture=stdout -rP tests/tool/test_turns_soundness.py $(PYTEST_FLAGS)

# The emulated nodes cannot write Python's caches, and are slow to load plugins.
test-rdma: packages-test
	@HAVE_FFTW=yes HAVE_MPI=yes PYTHON=$(call quote,$(PYTHON)) tests/rdma/run.sh
	@$(MAKE) --no-print-directory $(JOBS) test-gasnet-par PAR_NETWORKS='ucx ofi' $(VENV)/development
	@$(VENV)/bin/python -m compileall -qq -j0 scripts $(VENV)/lib || true
	$(Q)tests/rdma/run.sh $(BUILD)/rdma env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(VENV)/bin/pytest -p no:cacheprovider \
	    --basetemp=$(BUILD)/rdma/shared/tests --build=$(BUILD) --mpicc=$(call quote,$(MPICC)) --require='$(REQUIRE)' \
	    tests/transports/test_rdma.py $(PYTEST_FLAGS)

# The packaged wrappers name compilers of their own, which need not be installed.
COMPONENTS := $(abspath $(BUILD))/components
component = OMPI_CC='$(CC)' OSHMEM_CC='$(CC)' MPICH_CC='$(CC)' I_MPI_CC='$(CC)' I_MPI_ROOT=$(COMPONENTS)/intel \
    $(MAKE) --no-print-directory BUILD=$(COMPONENTS)/$1-build CORE_OBJ=$(OBJ) $(JOBS)
test-components: packages-test
	PYTHON=$(call quote,$(PYTHON)) scripts/install-components.sh $(COMPONENTS)
	@$(MAKE) --no-print-directory $(JOBS) all $(VENV)/development
	+@$(call component,openmpi5) MPICC=$(COMPONENTS)/openmpi5/bin/mpicc OSHCC=$(COMPONENTS)/openmpi5/bin/oshcc mpi shmem drop-in
	+@$(call component,mpich4) MPICC=mpicc.mpich mpi
	+@$(call component,mpich5) MPICC=$(COMPONENTS)/mpich5/bin/mpicc mpi drop-in
	+@$(call component,intel) MPICC=$(COMPONENTS)/intel/bin/mpicc mpi
	$(Q)$(PYTEST) --components=$(COMPONENTS) tests/transports/test_components.py $(PYTEST_FLAGS)

C_FILES := $(shell find $(wildcard common examples gasnet microbench mpi shmem tests upc) -name '*.[ch]' -o -name '*.cpp' -o -name '*.upc' -o -name '*.cl')
TIDY_FILES := $(filter-out $(if $(FOUND_opencl),,common/device/opencl/% tests/c/opencl_spy.c tests/hosts/opencl.c) $(if $(FOUND_cuda),,common/device/cuda/% tests/c/cuda_check.c tests/hosts/cuda.c microbench/kernels/cufft/%) $(LEFT_OUT:%=%/%) $(LEFT_OUT:%=tests/hosts/%.c) $(LEFT_OUT:%=tests/c/late_puts_%.c) $(if $(FOUND_fftw-mpi),,mpi/fftw_solver.c tests/hosts/fftw_% tests/hosts/planned_cpus.c) $(if $(FOUND_mpi),,mpi/dropin/%) $(if $(FOUND_simgrid),,mpi/simulated.c),$(filter %.c,$(C_FILES)))
TIDY_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(INCLUDES) $(FFTW_CFLAGS) $(filter -D%,$(FEATURES)) $(DEVICE_CFLAGS) $(PEER_FLAGS) \
    $(call system_includes,$(shell $(MPICC) -show 2>/dev/null; $(OSHCC) -show 2>/dev/null))
$(OBJ)/common/engine/vector/kernels.c.tidy $(OBJ)/tests/c/kernels_check.c.tidy: TIDY_FLAGS += $(call kernel_flags,128,double)
$(OBJ)/mpi/simulated.c.tidy: TIDY_FLAGS = -std=gnu11 $(WARNINGS) $(INCLUDES) \
    $(call system_includes,$(shell $(SMPICC) -show -c none.c))
GASNET_TIDY = $(call gasnet_includes,$(firstword $(GASNET_NETWORKS)))
$(OBJ)/gasnet/%.tidy: TIDY_FLAGS += $(GASNET_TIDY)
$(OBJ)/tests/hosts/gasnet.c.tidy $(OBJ)/tests/c/late_puts_gasnet.c.tidy: TIDY_FLAGS += $(GASNET_TIDY)
$(OBJ)/mpi/runtime.c.tidy: TIDY_FLAGS += -DTRANSPORT_NAME='"mpi"'

LINT_BUILD ?= $(BUILD)/lint
lint-build:
	@$(MAKE) --no-print-directory BUILD=$(LINT_BUILD) WERROR=yes lint-c
lint: packages-lint
	@$(MAKE) --no-print-directory $(JOBS) $(VENV)/linters lint-build
	$(VENV)/bin/ruff check examples scripts tests setup.py
	$(VENV)/bin/ruff format --check examples scripts tests setup.py
	$(VENV)/bin/mypy
	shellcheck .ci/run scripts/*.sh scripts/ftbench/*/*.sh tests/*.sh tests/rdma/*.sh

lint-c: test-programs $(TIDY_FILES:%=$(OBJ)/%.tidy)
	clang-format --dry-run --Werror $(C_FILES)

$(OBJ)/%.tidy: % .clang-tidy $(filter %.h,$(C_FILES)) $(BUILD_INFO)
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

# Plain GNU Make. `make help` lists the targets and settings.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O3 -g
VERSION := $(shell cat VERSION)
BIN := $(BUILD)/bin
OBJ := $(BUILD)/obj
# What no communication library changes. The tests' builds for other libraries borrow it.
CORE_OBJ ?= $(OBJ)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all help info clean install install-programs dist FORCE

include mk/core.mk
include mk/engines.mk
include mk/devices.mk
include mk/library.mk
include mk/transport.mk
include $(sort $(wildcard mk/transports/*.mk))
include mk/dropin.mk
include mk/kernelbench.mk
include mk/predict.mk
include mk/simgrid.mk
include mk/python.mk
include mk/develop.mk

all: $(PROGRAMS)
	@$(foreach name,$(LEFT_OUT),echo $(call quote,Left out $(name): $(MISSING_$(name)));) true
	@$(if $(PROGRAMS),true,echo 'No communication library was found, so nothing was built.' >&2; false)

help:
	@sed -n 's/^#: \{0,1\}//p' Makefile

#: make             build every program whose library is found, into build/bin; installs nothing
#: make upc         build one library's programs, or fail: also gasnet, shmem, mpi and drop-in
#: make demo        install what is missing, build, and print verified timings
#: make test        install what is missing, build, and run the tests
#: make test-full   the same, with every combination of settings and the slow tests
#: make test-components   install Slurm and other MPIs, and test on them across private nodes
#: make test-rdma   test over verbs, on this machine's card or else in two emulated machines
#: make kernelbench  build the benchmark of the 1D FFTs alone
#: make lint        run the linters
#: make info        show what was found, and how to supply the rest
#: make python      install the Python tool's libraries into build/venv
#: make results     measure results/ again; takes an idle machine
#: make libraries   build libftbench for every transport that is found, into build/lib
#: make install     copy the programs, the libraries and the Python tool to DESTDIR/PREFIX
#: make install-libraries   copy only the libraries and their headers
#: make dist        make a source archive
#: make clean       remove the build folder
#:
#: Settings, as in `make MPICC=mpicc.mpich BUILD=build-mpich`:
#:   CC CFLAGS CPPFLAGS LDFLAGS   the compiler of the shared core, and its flags
#:   FFTW       the prefix that FFTW 3 is installed under
#:   OPENCL VKFFT   OpenCL's prefix, or no to leave it out; the folder of vkFFT.h
#:   CUDA       the prefix of the CUDA toolkit
#:   MKL        the prefix of Intel's MKL, for kernelbench (MKLROOT)
#:   HEFFTE     the prefix of heFFTe, for ftbench library
#:   MPICC      the MPI compiler wrapper
#:   OSHCC      the OpenSHMEM compiler wrapper
#:   GASNET     the prefix that GASNet-EX is installed under
#:   GASNET_MODE   seq, or par for --progress thread
#:   UPCC UPCFLAGS   the UPC compiler, and its flags
#:   NETWORKS   build UPC and GASNet for these conduits only, as in "smp ibv"
#:   REQUIRE    make test fails if one of these is missing, as in "upc gasnet"
#:   RDMA_HOSTS   for make test-rdma on real cards, two nodes, as in "n1 n2"
#:   V=1        print every command in full
#:   BUILD      the build folder (build)
#:   PYTHON     Python 3.11 or later. With PYTHON_PACKAGES=no, make install does not call pip
#:   PREFIX DESTDIR   where to install (/usr/local)

info:
	@echo $(call quote,compiler  $(CC) $(CFLAGS) ($(COMPILER)))
	@$(foreach name,fftw single openmp opencl cuda mkl heffte $(TOOLCHAINS),printf '%-9s %s\n' $(name) \
	    $(call quote,$(or $(FOUND_$(name)),not found: $(MISSING_$(name))));)
	@echo 'programs  $(or $(notdir $(PROGRAMS)),none)'

install: all install-programs install-libraries install-python
install-programs: $(PROGRAMS) $(PLAN_STEPS)
	$(call step,install,the programs)install -d $(call quote,$(DESTDIR)$(PREFIX)/bin)
	$(Q)install -m 755 $^ $(call quote,$(DESTDIR)$(PREFIX)/bin)

# Lists the sources instead of asking git, so that it works in an unpacked archive too.
DISTRIBUTED := $(wildcard .ci .clang-format .clang-tidy .gitignore CHANGELOG.md CONTRIBUTING.md Makefile README.md VERSION \
    MANIFEST.in pyproject.toml setup.py common docs examples gasnet microbench mk mpi results scripts shmem tests upc)

dist:
	$(Q)rm -rf $(BUILD)/dist && mkdir -p $(BUILD)/dist/ftbench-$(VERSION)
	$(Q)cp -R $(DISTRIBUTED) $(BUILD)/dist/ftbench-$(VERSION)
	$(call step,archive,ftbench-$(VERSION).tar.gz)tar -C $(BUILD)/dist --exclude=__pycache__ --exclude='*.egg-info' \
	    -czf ftbench-$(VERSION).tar.gz ftbench-$(VERSION)
	$(Q)rm -rf $(BUILD)/dist

clean:
	rm -rf $(BUILD)

-include $(shell find $(OBJ) -name '*.d' 2>/dev/null)

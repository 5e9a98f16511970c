# The shared core, and the rules that link it with a transport.
HASH := \#
COMMA := ,
quote = '$(subst ','\'',$1)'
# $(call links,COMPILER,HEADER,EXPRESSION,FLAGS) is "yes" if a program that uses it can be built.
links = $(shell out=$$(mktemp) && printf '%s\n' '$(HASH)include <$2>' 'int main(void) { return !$3; }' | \
    $1 -x c - -x none -o "$$out" $4 >/dev/null 2>&1 && echo yes; rm -f "$$out")
system_includes = $(patsubst -I%,-isystem %,$(filter -I%,$1))
narrowed = $(if $(NETWORKS),$(filter $(subst $(COMMA), ,$(NETWORKS)),$1),$(strip $1))

COMPILER := $(shell $(CC) --version 2>/dev/null | head -n 1)
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(if $(WERROR),-Werror)
INCLUDES := -Icommon -Imicrobench -I$(BUILD)/include
COMPILE = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP

FFTW_CFLAGS := $(if $(FFTW),-I$(FFTW)/include,$(shell pkg-config --cflags fftw3 2>/dev/null))
FFTW_FOLDERS := $(if $(FFTW),$(abspath $(wildcard $(FFTW)/lib $(FFTW)/lib64)),\
    $(patsubst -L%,%,$(shell pkg-config --libs-only-L fftw3 2>/dev/null)))
FFTW_LDFLAGS := $(foreach folder,$(FFTW_FOLDERS),-L$(folder) -Wl,-rpath,$(folder))
fftw_links = $(call links,$1 $(CPPFLAGS) $(FFTW_CFLAGS),$2,$3,$(LDFLAGS) $(FFTW_LDFLAGS) $4 -lm)
FOUND_fftw := $(if $(if $(FFTW),$(wildcard $(FFTW)/include/fftw3.h),yes),\
    $(if $(call fftw_links,$(CC),fftw3.h,fftw_malloc(1),-lfftw3),$(or $(FFTW),on the default paths)))
FOUND_fftw := $(strip $(FOUND_fftw))
MISSING_fftw := install FFTW 3 (Debian: libfftw3-dev), or set FFTW to its prefix
FFTW_SINGLE := $(call fftw_links,$(CC),fftw3.h,fftwf_malloc(1),-lfftw3f)
OPENMP := $(if $(call links,$(CC) -fopenmp,omp.h,omp_get_num_threads()),-fopenmp)
FOUND_single := $(FFTW_SINGLE)
MISSING_single := optional; --precision single needs FFTW's libfftw3f
FOUND_openmp := $(OPENMP)
MISSING_openmp := optional; --threads needs a CC that takes -fopenmp
FEATURES := $(if $(FFTW_SINGLE),-DHAVE_FFTW_SINGLE) $(OPENMP)
FT_LIBS := $(FFTW_LDFLAGS) $(if $(FFTW_SINGLE),-lfftw3f) -lfftw3 $(OPENMP) -lm

FT_SOURCES := $(wildcard common/ft/*.c)
CORE_SOURCES := $(filter-out $(FT_SOURCES),$(wildcard common/*/*.c))
FT_OBJECTS := $(FT_SOURCES:%.c=$(OBJ)/%.o)
NET_OBJECTS := $(patsubst %.c,$(OBJ)/%.o,$(wildcard microbench/*.c))
C_MAIN := $(OBJ)/common/start.o
CORE := $(BUILD)/libftbench.a

# Rewritten only when a setting changes, and everything depends on it: a build never mixes two.
BUILD_INFO := $(BUILD)/include/build_info.h
c_string = "$(subst ",\",$(subst \,\\,$(strip $1)))"
$(BUILD_INFO): FORCE
	@$(if $(FOUND_fftw),true,echo $(call quote,FFTW was not found: $(MISSING_fftw)) >&2; false)
	@mkdir -p $(@D)
	@printf '$(HASH)define BUILD_%s %s\n' VERSION '"$(VERSION)"' \
	    COMPILER $(call quote,$(call c_string,$(COMPILER))) \
	    FLAGS $(call quote,$(call c_string,$(CPPFLAGS) $(CFLAGS))) \
	    SETTINGS $(call quote,$(call c_string,$(CC) $(WERROR) $(LDFLAGS) $(FT_LIBS) \
	        $(foreach name,$(TOOLCHAINS),$(FOUND_$(name))))) >$@.$$$$ && \
	    if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

$(OBJ)/%.o: %.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(CC) $(COMPILE) $(FFTW_CFLAGS) $(FEATURES) -c $< -o $@

$(CORE): $(CORE_SOURCES:%.c=$(OBJ)/%.o)
	rm -f $@
	$(AR) rcs $@ $^

# The tests' faults slip in between the core and the transport, so the programs carry no hooks.
FAULT_FLAGS := $(foreach call,write deliver all_to_all begin_round end_round allocate,-Wl,--wrap=transport_$(call)) -Wl,--wrap=job_place

# Berkeley's upcc hands what follows -Wl, to the C compiler, so those flags need a second one.
forwarded = $(foreach flag,$2,$(if $(filter -l% -L%,$(flag)),,$(if $1,-Wl$(COMMA)))$(flag))

# $(call transport_programs,NAME,OBJECTS,LOOPS,LINKER,LIBRARIES,FORWARD) adds a transport's programs.
define transport_programs
PROGRAMS += $(BIN)/ft-$1 $(BIN)/net-$1
TEST_PROGRAMS += $(BUILD)/test/ft-$1 $(BUILD)/test/net-$1
$(BIN)/ft-$1 $(BUILD)/test/ft-$1: $(FT_OBJECTS)
$(BIN)/ft-$1 $(BUILD)/test/ft-$1: LIBRARIES := $(FT_LIBS)
$(BIN)/net-$1 $(BUILD)/test/net-$1: $(NET_OBJECTS) $3
$(BIN)/net-$1 $(BUILD)/test/net-$1: LIBRARIES := -lm
$(BUILD)/test/ft-$1: $(OBJ)/tests/c/faults.o
$(BUILD)/test/ft-$1: LIBRARIES += $(FAULT_FLAGS)
$(BUILD)/test/net-$1: $(OBJ)/tests/c/payload_fault.o
$(BUILD)/test/net-$1: LIBRARIES += -Wl,--wrap=payload_fill
$(BIN)/ft-$1 $(BIN)/net-$1 $(BUILD)/test/ft-$1 $(BUILD)/test/net-$1: $2 $(CORE)
	@mkdir -p $$(@D)
	$4 -o $$@ $$(filter %.o,$$^) $(CORE) $$(call forwarded,$6,$$(LIBRARIES)) $5
endef

# $(call toolchain,NAME,PROGRAMS) adds `make NAME`, which fails if that toolchain is missing.
define toolchain
TOOLCHAINS += $1
LEFT_OUT += $(if $(FOUND_$1),,$1)
.PHONY: $1
$1: $(if $(FOUND_$1),$2)
	@$(if $(FOUND_$1),true,echo $(call quote,Cannot build $1: $(MISSING_$1)) >&2; false)
endef

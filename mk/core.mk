# The compiler, FFTW, and the core that every transport shares.
HASH := \#
COMMA := ,
quote = '$(subst ','\'',$1)'
# $(call step,VERB) starts a command, and prints a short line in its place. $(Q) starts one that
# needs no line. V=1 shows the commands themselves, and make -s neither.
Q := $(if $(filter 1,$(V)),,@)
SILENT := $(findstring s,$(filter-out --%,$(firstword -$(MAKEFLAGS))))
step = $(Q)$(if $(Q),$(if $(SILENT),,printf '%-8s%s\n' $1 $(call quote,$(or $2,$@));))
# $(call links,COMPILER,HEADER,EXPRESSION,FLAGS) is "yes" if a program that uses it can be built.
links = $(shell out=$$(mktemp) && printf '%s\n' '$(HASH)include <$2>' 'int main(void) { return !$3; }' | \
    $1 -x c - -x none -o "$$out" $4 >/dev/null 2>&1 && echo yes; rm -f "$$out")
system_includes = $(patsubst -I%,-isystem %,$(filter -I%,$1))
narrowed = $(if $(NETWORKS),$(filter $(subst $(COMMA), ,$(NETWORKS)),$1),$(strip $1))

COMPILER := $(shell $(CC) --version 2>/dev/null | head -n 1)
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(if $(WERROR),-Werror)
# This build's generated headers only: other build folders have theirs too.
INCLUDES := -I$(BUILD)/include -Icommon -Icommon/include $(patsubst %/,-I%,$(sort $(dir $(wildcard */include/ftbench_*.h)))) -Imicrobench
# Fast math, which Intel's compilers default to, may remove the tests for NaN. At link time it makes a
# shared library flush its user's subnormal numbers to zero. So these flags come after the user's.
# Only a later -O undoes all of -Ofast.
STRICT_MATH := $(if $(findstring -Ofast,$(CC) $(MPICC) $(OSHCC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)),-O3) \
    $(if $(call links,$(CC) -fno-fast-math,stdlib.h,getenv("")),-fno-fast-math)
STRICT_LINK := $(STRICT_MATH) $(if $(filter -fno-fast-math,$(STRICT_MATH)),-fno-unsafe-math-optimizations)
override LDFLAGS := $(filter-out $(STRICT_LINK),$(LDFLAGS)) $(STRICT_LINK)
COMPILE = -std=gnu11 -D_GNU_SOURCE -fPIC $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(STRICT_MATH) \
    -include base/strict_math.h -MMD -MP

# Modules such as cray-fftw name their prefix in one of these.
ifndef FFTW
FFTW := $(firstword $(foreach prefix,$(CRAY_FFTW_PREFIX) $(FFTW_ROOT),$(if $(wildcard $(prefix)/include/fftw3.h),$(prefix))))
endif
FFTW_CFLAGS := $(if $(FFTW),-I$(FFTW)/include,$(shell pkg-config --cflags fftw3 2>/dev/null))
FFTW_FOLDERS := $(if $(FFTW),$(abspath $(wildcard $(FFTW)/lib $(FFTW)/lib64)),\
    $(patsubst -L%,%,$(shell pkg-config --libs-only-L fftw3 2>/dev/null)))
FFTW_LDFLAGS := $(foreach folder,$(FFTW_FOLDERS),-L$(folder) -Wl,-rpath,$(folder))
fftw_links = $(call links,$1 $(CPPFLAGS) $(FFTW_CFLAGS),$2,$3,$(LDFLAGS) $(FFTW_LDFLAGS) $4 -lm)
FOUND_fftw := $(if $(if $(FFTW),$(wildcard $(FFTW)/include/fftw3.h),yes),\
    $(if $(call fftw_links,$(CC),fftw3.h,fftw_malloc(1),-lfftw3),$(or $(FFTW),on the default paths)))
FOUND_fftw := $(strip $(FOUND_fftw))
MISSING_fftw := install FFTW 3 (Debian: libfftw3-dev; Cray: module load cray-fftw), or set FFTW to its prefix
FFTW_SINGLE := $(call fftw_links,$(CC),fftw3.h,fftwf_malloc(1),-lfftw3f)
OPENMP := $(if $(call links,$(CC) -fopenmp,omp.h,omp_get_num_threads()),-fopenmp)
FOUND_single := $(FFTW_SINGLE)
MISSING_single := optional; --precision single needs FFTW's libfftw3f
FOUND_openmp := $(OPENMP)
MISSING_openmp := optional; --threads needs a CC that takes -fopenmp
FEATURES := $(if $(FFTW_SINGLE),-DHAVE_FFTW_SINGLE) $(OPENMP)
FT_LIBS := $(FFTW_LDFLAGS) $(if $(FFTW_SINGLE),-lfftw3f) -lfftw3 $(OPENMP) -lpthread -lm

layer_objects = $(patsubst %.c,$(CORE_OBJ)/%.o,$(wildcard $(1:%=common/%/*.c)))
LIBRARY_OBJECTS := $(call layer_objects,base geometry machine plan engine transport execute options api)
FT_OBJECTS := $(call layer_objects,ft)
NET_OBJECTS := $(patsubst %.c,$(CORE_OBJ)/%.o,$(wildcard microbench/*.c))
C_MAIN := $(CORE_OBJ)/common/runtime/start.o
CORE := $(CORE_OBJ)/core.a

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
	        $(foreach name,opencl cuda mkl heffte $(TOOLCHAINS),$(FOUND_$(name))))) >$@.$$$$ && \
	    if cmp -s $@.$$$$ $@; then rm $@.$$$$; else mv $@.$$$$ $@; fi

$(OBJ)/%.o: %.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(CC) $(COMPILE) $(FFTW_CFLAGS) $(FEATURES) -c $< -o $@

$(CORE): $(LIBRARY_OBJECTS) $(filter-out $(C_MAIN),$(call layer_objects,runtime nas))
$(OBJ)/%.a:
	$(Q)rm -f $@
	$(call step,archive)$(AR) rcs $@ $^

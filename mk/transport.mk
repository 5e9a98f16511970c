# What a file in mk/transports/ calls. $(call transport,NAME) adds a transport's programs, its
# library and its test programs, from these variables:
#
#   NAME.objects   its table of functions
#   NAME.link      the command that links programs with it
#   NAME.headers   its public header
#
# and, where it has them:
#
#   NAME.api       its ftb_plan_* call, kept apart so that the microbenchmarks link no FFTs
#   NAME.runtime   what starts and stops the programs, kept apart so that the library has none of it
#   NAME.loops     its microbenchmarks
#   NAME.libs      libraries that follow the objects
#   NAME.shared    yes, if a shared library can be made of it
#   NAME.cflags, NAME.ldflags, NAME.requires   for its pkg-config file
#   NAME.forward   yes, if the linker hands what follows -Wl, to a C compiler, as Berkeley's upcc does

forwarded = $(foreach flag,$2,$(if $(filter -l% -L% %.a,$(flag)),,$(if $1,-Wl$(COMMA)))$(flag))
# What a conduit needs, under GASNet and under Berkeley UPC.
conduit_objects = $(if $(filter ibv,$1),$(OBJ)/gasnet/fenced_puts.o)
# For the programs of both. Users link the library as they like.
ALIGNED_MAPPINGS := $(OBJ)/gasnet/aligned_mappings.o
WRAP_MMAP := -Wl,--wrap=mmap
wrapper_flags = $(filter $2,$(shell $1 -show 2>/dev/null))

# They stand in for NAME.api, and put a wrapping transport around the real one.
WRAPPER_OBJECTS := $(patsubst %,$(CORE_OBJ)/tests/c/%.o,wrapper faults delays)
CHECK_OBJECTS := $(patsubst %.c,$(CORE_OBJ)/%.o,$(wildcard tests/c/library/*.c))

define transport
$1.programs := $(BIN)/ft-$1 $(if $($1.loops),$(BIN)/net-$1)
$1.tests := $(if $($1.api),$(BUILD)/test/ft-$1 $(BUILD)/test/library-$1) $(if $($1.loops),$(BUILD)/test/net-$1)
PROGRAMS += $$($1.programs)
TEST_PROGRAMS += $$($1.tests)
$(BIN)/ft-$1: $(FT_OBJECTS) $($1.api)
$(BUILD)/test/ft-$1: $(FT_OBJECTS) $(WRAPPER_OBJECTS) $(CORE_OBJ)/tests/c/pinned_heap.o
$(BUILD)/test/library-$1: $(CHECK_OBJECTS) $(WRAPPER_OBJECTS)
$(BIN)/net-$1 $(BUILD)/test/net-$1: $(NET_OBJECTS) $($1.loops)
$(BUILD)/test/net-$1: $(CORE_OBJ)/tests/c/payload_fault.o
$(BIN)/ft-$1 $(BIN)/net-$1 $(BUILD)/test/library-$1: LINKED := $(FT_LIBS)
$(BUILD)/test/ft-$1: LINKED := $(FT_LIBS) -Wl,--wrap=job_place
$(BUILD)/test/net-$1: LINKED := $(FT_LIBS) -Wl,--wrap=payload_fill
$$($1.programs) $$($1.tests): $($1.objects) $($1.runtime) $(CORE)
	@mkdir -p $$(@D)
	$$(call step,link)$$($1.link) -o $$@ $$(filter %.o,$$^) $(CORE) $$(call forwarded,$($1.forward),$$(LINKED)) $$($1.libs)

$1.libraries := $(LIB)/libftbench-$1.a $(if $(and $($1.shared),$(SHARED_LINKS)),$(LIB)/libftbench-$1.so) $(LIB)/pkgconfig/ftbench-$1.pc
LIBRARIES += $$($1.libraries)
HEADERS += $($1.headers)
libraries: $$($1.libraries)
$(LIB)/libftbench-$1.a $(LIB)/libftbench-$1.so: $($1.objects) $($1.api) $(SUPPORT)
$(LIB)/libftbench-$1.so: $(LIB)/libftbench.so
$(LIB)/libftbench-$1.so: private SHARED_LINK = $$($1.link)
$(LIB)/libftbench-$1.so: private SHARED_LIBS = $$($1.libs)
$(LIB)/pkgconfig/ftbench-$1.pc: $(BUILD_INFO) mk/library.mk mk/transport.mk
	@$$(call pkg_config,ftbench-$1,Distributed 3D FFTs on $1,$(if $($1.forward),,ftbench) $($1.requires),$$($1.cflags),\
	    -L$$$${libdir} -lftbench-$1 $$($1.ldflags) $(if $($1.forward),$$$${libdir}/libftbench.a $$(call forwarded,yes,$$(FT_LIBS))),)
endef

# $(call toolchain,NAME,PROGRAMS) adds `make NAME`, which fails if that toolchain is missing.
define toolchain
TOOLCHAINS += $1
LEFT_OUT += $(if $(FOUND_$1),,$1)
.PHONY: $1
$1: $(if $(FOUND_$1),$2)
	@$(if $(FOUND_$1),true,echo $(call quote,Cannot build $1: $(MISSING_$1)) >&2; false)
endef

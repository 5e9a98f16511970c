# Only par, the thread-safe library, allows a progress thread.
GASNET_MODE ?= seq
# Flags come from GASNet's own pkg-config files, one for each conduit.
GASNET_FOLDERS := $(if $(GASNET),$(GASNET)/lib/pkgconfig $(GASNET)/lib64/pkgconfig,\
    $(subst :, ,$(PKG_CONFIG_PATH) $(shell pkg-config --variable=pc_path pkg-config 2>/dev/null)))
gasnet_files = $(if $(shell command -v pkg-config),$(wildcard $(GASNET_FOLDERS:%=%/gasnet-$1-$(GASNET_MODE).pc)))
gasnet_variable = $(shell pkg-config --variable=GASNET_$2 $(firstword $(call gasnet_files,$1)))

GASNET_AVAILABLE := $(sort $(patsubst gasnet-%-$(GASNET_MODE).pc,%,$(notdir $(call gasnet_files,*))))
GASNET_NETWORKS := $(call narrowed,$(GASNET_AVAILABLE))
FOUND_gasnet := $(if $(GASNET_NETWORKS),$(dir $(firstword $(call gasnet_files,*))) $(GASNET_MODE) (networks: $(GASNET_NETWORKS)))
MISSING_gasnet := $(if $(GASNET_AVAILABLE),NETWORKS names none of: $(GASNET_AVAILABLE),get GASNet-EX from https://gasnet.lbl.gov$(COMMA) install pkg-config$(COMMA) and set GASNET to GASNet's prefix)

gasnet_includes = $(call system_includes,$(call gasnet_variable,$1,INCLUDES)) $(call gasnet_variable,$1,DEFINES) \
    $(call gasnet_variable,$1,MISC_CPPFLAGS) -DNETWORK='"$1"'

# CFLAGS stays out: GASNet's headers insist on the optimisation that the library was built with.
define gasnet_network
$(OBJ)/gasnet-$1/%.o: gasnet/%.c $(BUILD_INFO)
	@mkdir -p $$(@D)
	$$(call step,compile)$$(call gasnet_variable,$1,CC) $(WARNINGS) $(INCLUDES) $$(call gasnet_includes,$1) $$(call gasnet_variable,$1,CFLAGS) -MMD -MP -c $$< -o $$@
gasnet-$1.objects := $(OBJ)/gasnet-$1/transport.o $(OBJ)/gasnet-$1/segment.o $(call conduit_objects,$1)
gasnet-$1.api := $(OBJ)/gasnet-$1/api.o
gasnet-$1.runtime := $(OBJ)/gasnet-$1/runtime.o $(ALIGNED_MAPPINGS)
gasnet-$1.loops := $(OBJ)/gasnet-$1/loops.o
gasnet-$1.headers := gasnet/include/ftbench_gasnet.h
gasnet-$1.link = $$(call gasnet_variable,$1,LD) $$(call gasnet_variable,$1,LDFLAGS) $$(LDFLAGS) $(WRAP_MMAP)
gasnet-$1.libs = $$(call gasnet_variable,$1,LIBS)
gasnet-$1.requires := gasnet-$1-$(GASNET_MODE)
endef
$(foreach network,$(GASNET_NETWORKS),$(eval $(call gasnet_network,$(network)))$(eval $(call transport,gasnet-$(network))))
$(eval $(call toolchain,gasnet,$(filter $(addprefix %-gasnet-,$(GASNET_NETWORKS)),$(PROGRAMS))))

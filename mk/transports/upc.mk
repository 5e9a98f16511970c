UPCC ?= upcc
UPCFLAGS ?= -O
# Berkeley's driver lists its networks. Any other UPC compiler builds one program, for "default".
UPC_VERSION := $(shell $(UPCC) -version 2>/dev/null | tr '\n' ' ')
UPC_AVAILABLE := $(if $(findstring Berkeley,$(UPC_VERSION)),$(shell $(UPCC) -version | \
    sed -n 's/^ *networks supported *| *//p'),$(if $(shell command -v $(firstword $(UPCC))),default))
UPC_NETWORKS := $(call narrowed,$(UPC_AVAILABLE))
FOUND_upc := $(if $(UPC_NETWORKS),$(shell command -v $(firstword $(UPCC))) $(UPCFLAGS) (networks: $(UPC_NETWORKS)))
MISSING_upc := $(if $(UPC_AVAILABLE),NETWORKS names none of: $(UPC_AVAILABLE),get Berkeley UPC from https://upc.lbl.gov$(COMMA) and put upcc on PATH or set UPCC)

upc_command = $(UPCC) $(UPCFLAGS) $(if $(filter-out default,$1),-network=$1)
# Room for the microbenchmarks' default sizes.
DEFAULT_HEAP := -shared-heap=100MB
UPC_HEADERS := $(wildcard upc/*.h common/*/*.h microbench/*.h)

define upc_network
$(OBJ)/upc-$1/%.o: upc/%.upc $(UPC_HEADERS) $(BUILD_INFO)
	@mkdir -p $$(@D)
	$$(call step,compile)$(call upc_command,$1) $(INCLUDES) -DNETWORK='"$1"' -c $$< -o $$@
upc-$1.objects := $(patsubst %,$(OBJ)/upc-$1/%.o,transport segment reduce signals) $(call conduit_objects,$1)
upc-$1.api := $(OBJ)/upc/api.o
upc-$1.runtime := $(OBJ)/upc-$1/runtime.o $(if $(filter-out default,$1),$(ALIGNED_MAPPINGS))
upc-$1.loops := $(OBJ)/upc-$1/loops.o
upc-$1.headers := upc/include/ftbench_upc.h
upc-$1.link := $(call upc_command,$1) $(if $(filter-out default,$1),$(DEFAULT_HEAP) $(call forwarded,yes,$(WRAP_MMAP)))
upc-$1.forward := $(if $(filter-out default,$1),yes)
endef
$(foreach network,$(UPC_NETWORKS),$(eval $(call upc_network,$(network)))$(eval $(call transport,upc-$(network))))
$(eval $(call toolchain,upc,$(filter $(addprefix %-upc-,$(UPC_NETWORKS)),$(PROGRAMS))))

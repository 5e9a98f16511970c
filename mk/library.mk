# libftbench: one core, and a small library for each transport. Only names in ftb_ are exported.
.PHONY: libraries install-libraries
LIB := $(BUILD)/lib
OBJCOPY ?= objcopy
INTERFACE := $(shell sed -n 's/^$(HASH)define FTB_VERSION //p' common/include/ftbench.h)
SHARED_LINKS := $(shell out=$$(mktemp) && echo 'int x;' | $(CC) $(LDFLAGS) -shared -fPIC -x c - -o "$$out" \
    >/dev/null 2>&1 && echo yes; rm -f "$$out")

# A transport's library has its own hidden copy of these, which keep no state.
SUPPORT := $(OBJ)/support.a
$(SUPPORT): $(call layer_objects,base machine transport)

$(LIB)/%.a:
	@mkdir -p $(@D)
	$(call step,archive)$(CC) -r -nostdlib -o $(OBJ)/$*.o $^
	$(Q)$(OBJCOPY) --wildcard -G 'ftb_*' $(OBJ)/$*.o
	$(Q)rm -f $@
	$(Q)$(AR) rcs $@ $(OBJ)/$*.o

EXPORTS := mk/exports.map
$(LIB)/%.so: $(EXPORTS)
	@mkdir -p $(@D)
	$(call step,link)$(SHARED_LINK) -shared -Wl,--version-script=$(EXPORTS) -Wl,-soname,$(@F).$(INTERFACE) '-Wl,-rpath,$$ORIGIN' \
	    -o $@.$(INTERFACE) $(filter-out %.map,$^) $(SHARED_LIBS)
	$(Q)ln -sf $(@F).$(INTERFACE) $@

# $(call pkg_config,NAME,DESCRIPTION,REQUIRES,CFLAGS,LIBS,STATIC LIBS) describes a library, wherever it is moved.
pkg_config = mkdir -p $(@D) && printf '%s\n' 'prefix=$${pcfiledir}/../..' 'libdir=$${prefix}/lib' \
    'includedir=$${prefix}/include' 'fortran_module=$${includedir}/ftbench.f90' '' \
    'Name: $1' 'Description: $2' 'Version: $(VERSION)' 'Requires: $3' \
    $(call quote,Cflags: -I$${includedir} $4) $(call quote,Libs: $5) $(call quote,Libs.private: $6) >$@
SHARED_FLAGS = -L$${libdir} -Wl,-rpath,$${libdir}

LIBRARIES := $(LIB)/libftbench.a $(if $(SHARED_LINKS),$(LIB)/libftbench.so) $(LIB)/pkgconfig/ftbench.pc
HEADERS := $(wildcard common/include/*)
$(LIB)/libftbench.a $(LIB)/libftbench.so: $(LIBRARY_OBJECTS) $(ENGINE_OBJECTS)
$(LIB)/libftbench.so: private SHARED_LINK := $(CC) $(CFLAGS) $(LDFLAGS)
$(LIB)/libftbench.so: private SHARED_LIBS := $(FT_LIBS)
$(LIB)/pkgconfig/ftbench.pc: $(BUILD_INFO) mk/library.mk
	@$(call pkg_config,ftbench,Distributed 3D FFTs; link one of its transports,,,\
	    $(SHARED_FLAGS) -lftbench $(if $(SHARED_LINKS),,$(FT_LIBS)),$(FT_LIBS))

libraries: $(LIBRARIES)

installed = $(call quote,$(DESTDIR)$(PREFIX)/$1)
install-libraries: libraries
	$(call step,install,the libraries)install -d $(call installed,include) $(call installed,lib/pkgconfig) $(call installed,lib/cmake/ftbench)
	$(Q)install -m 644 $(sort $(HEADERS)) $(call installed,include)
	$(Q)install -m 644 $(filter %.a,$(LIBRARIES)) $(call installed,lib)
	$(Q)install -m 644 $(filter %.pc,$(LIBRARIES)) $(call installed,lib/pkgconfig)
	$(Q)for name in $(notdir $(filter %.so,$(LIBRARIES))); do \
	    install -m 755 $(LIB)/$$name.$(INTERFACE) $(call installed,lib) && \
	    ln -sf $$name.$(INTERFACE) $(call installed,lib)/$$name || exit; done
	$(Q)sed $(call quote,s|@MPIFORT@|$(MPIFORT)|) mk/ftbenchConfig.cmake >$(call installed,lib/cmake/ftbench/ftbenchConfig.cmake)
	$(Q)sed 's/@VERSION@/$(VERSION)/' mk/ftbenchConfigVersion.cmake >$(call installed,lib/cmake/ftbench/ftbenchConfigVersion.cmake)

# The engines' sources are compiled once for each precision and vector width.
IS_X86 := $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null))
PORTABLE := $(filter -DPORTABLE_VECTORS,$(CPPFLAGS))
NARROW := $(filter -DNO_AVX512,$(CPPFLAGS))
VECTOR_WIDTHS := 128 $(if $(IS_X86)$(PORTABLE),256 $(if $(NARROW),,512))
ISA_256 := $(if $(PORTABLE),-Wno-psabi,-mavx2 -mfma)
ISA_512 := $(if $(PORTABLE),-Wno-psabi,-mavx512f -mfma)
PRECISION_single := -DSINGLE_PRECISION

KERNELS := $(foreach bits,$(VECTOR_WIDTHS),$(OBJ)/kernels/$(bits)_double.o $(OBJ)/kernels/$(bits)_single.o)
kernel_flags = -DKERNELS_NAME=kernels_$1_$2 -DVECTOR_BITS=$1 $(ISA_$1) $(PRECISION_$2)
$(KERNELS): $(OBJ)/kernels/%.o: common/engine/vector/kernels.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(CC) $(COMPILE) $(call kernel_flags,$(word 1,$(subst _, ,$*)),$(word 2,$(subst _, ,$*))) -c $< -o $@

$(OBJ)/common/engine/fftw_single.o: common/engine/fftw.c $(BUILD_INFO)
	@mkdir -p $(@D)
	$(call step,compile)$(CC) $(COMPILE) $(FFTW_CFLAGS) $(PRECISION_single) -c $< -o $@

ENGINE_OBJECTS := $(patsubst $(OBJ)/%,$(CORE_OBJ)/%,$(KERNELS) $(if $(FFTW_SINGLE),$(OBJ)/common/engine/fftw_single.o))
$(CORE): $(ENGINE_OBJECTS)

# Part of the C library from glibc 2.34 on.
FT_LIBS += -ldl

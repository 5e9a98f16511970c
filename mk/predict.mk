# What `ftbench model` reads its plans from. It needs nothing but a compiler.
PLAN_SOURCES := $(wildcard common/geometry/*.c common/plan/*.c) common/predict/question.c common/base/error.c common/base/option.c common/base/words.c
PLAN_STEPS := $(BIN)/plan-steps
$(PLAN_STEPS): common/predict/steps.c $(PLAN_SOURCES) $(wildcard common/base/*.h common/geometry/*.h common/plan/*.h common/predict/*.h common/predict/*.def)
	@mkdir -p $(@D)
	$(call step,link)$(CC) $(filter-out -MMD -MP,$(COMPILE)) $(LDFLAGS) -o $@ $(filter %.c,$^) -lm
all python: $(PLAN_STEPS)

# SPDX-License-Identifier: GPL-2.0-only
# The long tests of docs/reliability.md. SEED repeats a run.

.PHONY: model fuzz faults everything soak

stress_programs := $(addprefix build/selftests/stress/,fuzzer allocations load)

selftests: $(stress_programs)

build/selftests/stress/fuzzer: $(call objects,selftests/stress/fuzz) build/selftests/stress/chance.o
build/selftests/stress/allocations: %: %.o build/selftests/stress/failure.o
build/selftests/stress/load: %: %.o
$(stress_programs): $(support_objects) build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) build/inner.a $(tool_libs)

SEED ?= 1
FUZZ_ROUNDS ?= 200
SOAK_SECONDS ?= 1800

# in_guest KERNEL,TEST AND ITS ARGUMENTS
in_guest = $(MAKE) -s guest KERNEL=$(1) && $(MAKE) -s $(parallel) selftests && \
	VM_TIMEOUT=20000 tools/vm/boot $(1) 'selftests/stress/run $(2)'
# These want the debug kernel, unless another is asked for.
checking_kernel = $(if $(filter command line,$(origin KERNEL)),$(KERNEL),debug)

model:
	@scripts/install-packages tools test
	@selftests/tap 3600 two=selftests/native/model.sh 'three=selftests/stress/model $(SEED)'

fuzz:
	@$(call in_guest,$(checking_kernel),fuzzing $(SEED) $(FUZZ_ROUNDS))

faults:
	@$(call in_guest,debug,faults)

everything:
	@$(MAKE) -s guest-corpus
	@$(call in_guest,$(KERNEL),everything $(SEED) 2000)

# A warning still fails it, but what the kernel prints next is often the cause.
soak_parameters := tsc=reliable clocksource=tsc panic_on_warn=0

soak:
	@scripts/install-packages bench
	@export VM_CPUS=4 VM_APPEND='$(soak_parameters)' && $(call in_guest,soak,soaking $(SEED) $(SOAK_SECONDS))

# SPDX-License-Identifier: GPL-2.0-only
# The test programs and the benchmarks'.

.PHONY: selftests bench-programs print-test-flags

programs_in = $(patsubst %.c,build/%,$(wildcard $(1)/*.c))
unit_tests := $(call programs_in,selftests/unit)
guest_tests := $(call programs_in,selftests/guest)
support_objects := $(call objects,selftests/support)

# The kernel's harness is used where Debian's source is cached.
test_flags = -Iselftests -Iselftests/unit/kernel \
	-isystem $(shell tools/vm/fetch-kernel source)/tools/testing/selftests

# scripts/cross-make sets TRIPLET. The workloads are built with these, whatever CC is.
target := $(TRIPLET:%=%-)
gcc := $(target)gcc
clang := clang $(TRIPLET:%=--target=%)
is_arm64 := $(filter aarch64-%,$(shell $(CC) -dumpmachine))
gcc32 = $(if $(is_arm64),arm-linux-gnueabihf-gcc,\
	$(CC) -m32 -idirafter /usr/include/$(shell $(CC) -dumpmachine))

helpers := $(addprefix build/selftests/,every-syscall fixture-call syscall-arities)

selftests: $(if $(TRIPLET),,$(unit_tests)) $(guest_tests) $(helpers) build/selftests/compat

selftests: build/selftests/every-syscall32

build/selftests/compat: selftests/compat.c
build/selftests/every-syscall32: selftests/every-syscall.c
build/selftests/compat build/selftests/every-syscall32:
	@mkdir -p $(@D)
	$(gcc32) -static -D_GNU_SOURCE $(warnings) $(CFLAGS) -o $@ $^

selftests: build/selftests/poison-watch.so

build/selftests/poison-watch.so: selftests/poison-watch.c uapi/ktrace.h
	@mkdir -p $(@D)
	$(CC) -I. -D_GNU_SOURCE $(warnings) $(CFLAGS) -shared -fPIC -o $@ $<

build/selftests/%.o: extra_flags = $(test_flags) -Wno-missing-prototypes

$(guest_tests) $(helpers): %: %.o $(support_objects) build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(tool_libs)

$(unit_tests): %: %.o build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) $(sanitizers) -o $@ $(filter %.o,$^) build/inner.a $(tool_libs) -lcmocka

# The engine's tests run the module's own code, under the sanitizers.
engine_objects := $(call objects,kmod/engine)
engine_tests := $(filter build/selftests/unit/engine%,$(unit_tests))
$(engine_tests): $(engine_objects) build/selftests/unit/kernel/host.o
$(engine_tests): private sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all
$(engine_objects) build/selftests/unit/kernel/host.o: extra_flags = $(test_flags) \
	-Wno-sign-compare -fno-strict-aliasing \
	-fsanitize=address,undefined -fno-sanitize-recover=all

print-test-flags: tools
	@printf '%s\n' $(tool_flags) $(test_flags) -Wno-missing-prototypes -Ibuild/include

bench-programs: $(addprefix build/selftests/bench/,load peer peer.bpf.o)

build/selftests/bench/load build/selftests/bench/peer: %: %.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -Wl,--as-needed -lbpf

build/selftests/bench/peer.bpf.o: selftests/bench/peer.bpf.c
	@mkdir -p $(@D)
	clang -target bpf -O2 -g -Wall -Werror -I/usr/include/$(shell $(CC) -dumpmachine) -c -o $@ $<

selftests: $(addprefix build/selftests/strace/,calls calls32 cases rare)

build/selftests/strace/%: selftests/strace/%.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(warnings) -Wno-unused-result -Wno-stringop-overread -O1 \
		-static -pthread -o $@ $<

build/selftests/strace/calls32: selftests/strace/calls.c
	@mkdir -p $(@D)
	$(gcc32) -D_GNU_SOURCE $(warnings) \
		-Wno-unused-result -Wno-stringop-overread -O1 -static -o $@ $<

include selftests/corpus/corpus.mk
include selftests/user/user.mk
include selftests/lang/lang.mk
include selftests/stress/stress.mk
include selftests/recordings/recordings.mk

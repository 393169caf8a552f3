# SPDX-License-Identifier: GPL-2.0-only
# The fuzzer has its own copy of all that reads a recording, under the sanitizers.

reader_sanitizers := -fsanitize=address,undefined -fno-sanitize=nonnull-attribute \
	-fno-sanitize-recover=all
reader_sources := $(wildcard $(patsubst %,tools/%/*.c,recording output syscalls syscalls/calls)) \
	$(patsubst %,tools/%.c,base/digits base/text events/fields events/label events/stored \
		events/stream session/replay session/report session/selection \
		cli/limits cli/qualifiers cli/record cli/report cli/strace cli/trace_options cli/usage)
reader_objects := $(patsubst %.c,build/selftests/sanitized/%.o,$(wildcard $(reader_sources)))

build/selftests/sanitized/%.o: %.c | build/inner.a
	@mkdir -p $(@D)
	$(CC) $(tool_flags) $(reader_sanitizers) $(CPPFLAGS) -Og -g -MMD -MP -c -o $@ $<

build/selftests/sanitized/reader.o: $(reader_objects)
	$(LD) -r -o $@ $^

# It is linked ahead of inner.a, which has the same code.
build/selftests/unit/recording_fuzz.o: build/selftests/sanitized/reader.o
build/selftests/unit/recording_fuzz: private sanitizers = $(reader_sanitizers) \
	build/selftests/sanitized/reader.o

bench-programs: build/selftests/bench/events

build/selftests/bench/events: %: %.o build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(tool_libs)

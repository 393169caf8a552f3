# SPDX-License-Identifier: GPL-2.0-only
# The compiler's tests run its programs on the module's engine, all under the sanitizers.

sanitize := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
lang_objects := $(patsubst tools/lang/%.c,build/selftests/lang/%.o,$(wildcard tools/lang/*.c))
lang_grammar := $(addprefix build/selftests/lang/,parser.o lexer.o)

$(filter build/selftests/unit/engine_script%,$(unit_tests)): $(lang_objects) $(lang_grammar) \
	build/selftests/lang/simulator.o

build/selftests/lang/simulator.o: extra_flags = $(test_flags) $(sanitize)

$(lang_objects): build/selftests/lang/%.o: tools/lang/%.c | build/inner.a
	@mkdir -p $(@D)
	$(CC) $(tool_flags) $(CPPFLAGS) $(CFLAGS) $(sanitize) -MMD -MP -c -o $@ $<

$(lang_grammar): build/selftests/lang/%.o: build/generated/%.c | build/inner.a
	@mkdir -p $(@D)
	$(CC) $(tool_flags) -Wno-sign-compare $(CPPFLAGS) $(CFLAGS) $(sanitize) -MMD -MP -c -o $@ $<

selftests: build/selftests/lang/workload

build/selftests/lang/workload: selftests/lang/workload.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(warnings) $(CFLAGS) -pthread -o $@ $<

selftests: build/selftests/lang/promtool

build/selftests/lang/promtool:
	@mkdir -p $(@D)
	folder=$$(tools/vm/fetch-kernel promtool) && ln -sf "$$folder/usr/bin/promtool" $@

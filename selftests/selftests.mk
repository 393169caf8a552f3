# SPDX-License-Identifier: GPL-2.0-only
# The test programs.

.PHONY: selftests bench-programs

unit_tests := $(patsubst %.c,build/%,$(wildcard selftests/unit/*.c))

selftests: $(unit_tests)

$(unit_tests): %: %.o build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(tool_libs) -lcmocka

# SPDX-License-Identifier: GPL-2.0-only
# The programs that the tests of user probes trace.

user := build/selftests/user
user_flags := -O2 -g -D_GNU_SOURCE -Wall $(WERROR) -pthread $(GUEST_INCLUDES)
marks := $(foreach compiler,gcc clang,$(addprefix $(user)/marks-$(compiler)-,O0 O2 fixed))

user-programs: $(marks) $(addprefix $(user)/,calls calls-fixed calls-lld calls-stripped \
	calls-linked libplugin.so throws grows)
selftests: user-programs
.PHONY: user-programs

$(user)/calls-fixed: variant := -fno-pie -no-pie \
	$(if $(is_arm64),-mbranch-protection=standard,-fcf-protection)
$(user)/calls-lld: variant := -fuse-ld=lld $(TRIPLET:%=-B/usr/lib/llvm-14/bin)
$(user)/calls $(user)/calls-fixed $(user)/calls-lld: selftests/user/calls.c
	@mkdir -p $(@D)
	$(gcc) $(user_flags) $(variant) -rdynamic -Wl,-rpath,'$$ORIGIN' -o $@ $<

$(user)/calls-stripped: $(user)/calls
	$(target)objcopy --strip-all $< $@

$(user)/calls-linked: $(user)/calls
	$(target)objcopy --only-keep-debug $< $@.debug
	$(target)objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(user)/libplugin.so: selftests/user/plugin.c
	@mkdir -p $(@D)
	$(gcc) $(user_flags) -shared -fPIC -o $@ $<

$(user)/marks-%-O0: variant := -O0
$(user)/marks-%-fixed: variant := -fno-pie -no-pie
$(marks): selftests/user/marks.c
	@mkdir -p $(@D)
	$($(word 2,$(subst -, ,$(@F)))) $(user_flags) $(variant) -o $@ $<

$(user)/throws: selftests/user/throws.cc
	@mkdir -p $(@D)
	$(target)g++ $(user_flags) -o $@ $<

$(user)/grows: selftests/user/grows.go
	GOARCH=$(if $(is_arm64),arm64,amd64) GOCACHE=$(CURDIR)/build/go go build -o $@ $<

# The readers of notes run under the sanitizers, as the engine does.
build/selftests/unit/usdt: $(addprefix $(user)/sanitized/,usdt.o usdt_args.o)
build/selftests/unit/usdt: private sanitizers := -fsanitize=address,undefined -fno-sanitize-recover=all

$(user)/sanitized/%.o: tools/symbols/%.c
	@mkdir -p $(@D)
	$(CC) $(tool_flags) $(CPPFLAGS) $(CFLAGS) -fsanitize=address,undefined \
		-fno-sanitize-recover=all -MMD -MP -c -o $@ $<

bench-programs: build/selftests/bench/user_load

build/selftests/bench/user_load: selftests/bench/user_load.c
	@mkdir -p $(@D)
	$(gcc) $(user_flags) -rdynamic -o $@ $<

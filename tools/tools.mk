# SPDX-License-Identifier: GPL-2.0-only
# The command, the libraries and the examples.

packages := libbpf libdw libelf capstone json-c zlib

warnings := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-unused-parameter -Wno-missing-field-initializers -Wvla $(WERROR)
tool_flags = -std=gnu11 -fsigned-char -D_GNU_SOURCE -DKTRACE_VERSION='"$(VERSION)"' -I. -Itools -Ibuild \
	-fPIC -fno-semantic-interposition $(warnings) $(shell pkg-config --cflags $(packages))
tool_libs = $(shell pkg-config --libs $(packages)) $(static_libs)
static_libs := -Wl,-liberty

objects = $(patsubst %.c,build/%.o,$(wildcard $(addsuffix /*.c,$(1))))
library_objects := $(call objects,tools/libktrace)
command_objects := $(call objects,tools/cli)
symbols_objects := $(call objects,tools/libktrace-symbols)
inner_objects := $(call objects,tools/syscalls/calls \
	$(filter-out tools/cli tools/examples tools/libktrace-symbols,$(wildcard tools/*)))
grammar_objects := build/generated/parser.o build/generated/lexer.o
inner_objects += $(grammar_objects) build/generated/verifier.o
constant_sets := $(wildcard tools/syscalls/constants/*.sets)
constant_objects := $(patsubst tools/syscalls/constants/%.sets,build/generated/%.o,$(constant_sets))
examples := build/examples/bare_reader build/examples/library_reader

# The examples build as a user's program does, against the installed layout.
headers := $(addprefix build/include/ktrace/,libktrace.h libktrace-symbols.h $(wildcard uapi/*.h))

tools: build/ktrace build/libktrace.a build/$(SONAME) $(headers) $(examples)

build/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(tool_flags) $(extra_flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/tools/syscalls/names.o: $(patsubst %,build/generated/names_%.h,x86-64 i386 arm64 arm)

build/tools/output/html.o: tools/output/page.css tools/output/page.js

build/generated/names_%.h: tools/syscalls/generate-names
	@mkdir -p $(@D)
	$< $* $(CC) $(CPPFLAGS) >$@

$(command_objects) $(inner_objects): | build/generated/constants.h
$(filter build/tools/lang/%,$(inner_objects)) $(grammar_objects): | build/generated/parser.h
build/tools/lang/constants.o: build/generated/constant_sets.h

build/generated/parser.c build/generated/parser.h &: tools/lang/parser.y
	@mkdir -p $(@D)
	bison -Wall $(WERROR) --header=build/generated/parser.h -o build/generated/parser.c $<

build/generated/lexer.c: tools/lang/lexer.l
	@mkdir -p $(@D)
	flex -o $@ $<

$(grammar_objects): %.o: %.c
	$(CC) $(tool_flags) -Wno-sign-compare $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The module's own verifier, for `ktrace run --check`.
build/generated/verifier.o: kmod/engine/verifier.c
	$(CC) $(tool_flags) -Wno-sign-compare $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/generated/constant_sets.h: $(constant_sets)
	@mkdir -p $(@D)
	sed -nE 's/^([a-z]\w*).*/\&ktrace_\1_names,/p' $^ >$@

build/generated/constants.h: $(constant_sets) tools/syscalls/generate-constants
	@mkdir -p $(@D)
	sed -nE 's/^([a-z]\w*).*/extern struct ktrace_names ktrace_\1_names;/p' $(constant_sets) >$@

build/generated/%.o: tools/syscalls/constants/%.sets tools/syscalls/generate-constants \
		tools/syscalls/constants.h | build/generated/constants.h
	tools/syscalls/generate-constants $< $(CC) -D_GNU_SOURCE $(CPPFLAGS) >$(@:.o=.c)
	$(CC) $(tool_flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $(@:.o=.c)

-include $(shell find build/tools build/generated build/selftests build/kmod -name '*.d' 2>/dev/null)

# Everything but the command line, for the command and the tests to link.
build/inner.a: $(inner_objects) $(constant_objects)
build/libktrace.a: $(library_objects)
build/%.a:
	rm -f $@
	$(AR) rcs $@ $^

# The command loads a library when it first calls it. DEFER=no links them as usual.
DEFER ?= $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),yes,no)
deferred := $(if $(filter yes,$(DEFER)),build/generated/deferred.s)

build/generated/deferred.s: $(command_objects) build/inner.a scripts/defer-libraries
	CC='$(CC)' scripts/defer-libraries $(filter build/%,$^) $(LDFLAGS) $(tool_libs) >$@

build/ktrace: $(command_objects) $(deferred) build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(if $(deferred),$(static_libs),$(tool_libs))

build/ktrace-linked: $(command_objects) build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(tool_libs)

$(symbols_objects): extra_flags := -Ibuild/include
$(symbols_objects): | $(headers)

# libktrace comes before the archive, so that both libraries share one ktrace_error().
build/$(SYMBOLS_SONAME): $(symbols_objects) build/$(SONAME) build/inner.a \
		tools/libktrace-symbols/libktrace-symbols.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(filter build/%,$^) -Wl,--as-needed $(tool_libs) \
		-Wl,-soname,$(@F),--version-script=$(lastword $^),--no-undefined

build/$(SONAME): $(library_objects) tools/libktrace/libktrace.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(library_objects) \
		-Wl,-soname,$(SONAME),--version-script=tools/libktrace/libktrace.map,--no-undefined

build/include/ktrace/libktrace.h: tools/libktrace/libktrace.h
	install -Dm644 $< $@

build/include/ktrace/libktrace-symbols.h: tools/libktrace-symbols/libktrace-symbols.h
	install -Dm644 $< $@

build/include/ktrace/uapi/%: uapi/%
	install -Dm644 $< $@

build/examples/%: tools/examples/%.c $(headers) build/libktrace.a
	@mkdir -p $(@D)
	$(CC) -Ibuild/include $(warnings) $(CFLAGS) $(LDFLAGS) -o $@ $< build/libktrace.a

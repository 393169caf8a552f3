# SPDX-License-Identifier: GPL-2.0-only
# What the tests of complete probes need.

.PHONY: guest-corpus

corpus_sources := $(addprefix selftests/corpus/,build corpus.h program.c shapes.c)
corpus_modules := build/modules/$(KERNEL)/selftests/corpus

selftests: build/selftests/corpus/count build/corpus/with-source build/corpus/without-source

build/selftests/corpus/count: %: %.o build/inner.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(tool_libs)

build/corpus/without-source: corpus_flag := -fdebug-prefix-map=$(CURDIR)=/nonexistent
build/corpus/%: $(corpus_sources)
	CFLAGS='$(corpus_flag)' TRIPLET=$(TRIPLET) selftests/corpus/build $@
	@touch $@

# The kernel that is built from source has no debug package.
guest-corpus: guest
ifneq ($(KERNEL),lean)
	@$(MAKE) -s $(corpus_modules)/variants \
		$(if $(filter debug,$(KERNEL)),,build/modules/$(KERNEL)/kernel.sites)
	+@$(if $(cross),$(guest_make) selftests)
endif

$(corpus_modules)/variants: $(corpus_sources) $(corpus_modules)/ktrace_variant.ko
	CFLAGS= TRIPLET=$(cross:%=aarch64-linux-gnu) KDIR=$$(tools/vm/fetch-kernel $(KERNEL))/build \
		selftests/corpus/build $@ $(corpus_modules)/ktrace_variant.ko
	@touch $@

build/modules/%/kernel.sites: build/ktrace
	build/ktrace why --vmlinux "$$(tools/vm/fetch-kernel $*-dbg)/vmlinux" --export $@

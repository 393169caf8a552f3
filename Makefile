# SPDX-License-Identifier: GPL-2.0-only
# docs/development.md lists the targets. Kbuild describes the module.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)
SONAME := libktrace.so.0
SYMBOLS_SONAME := libktrace-symbols.so.0

KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_DIR ?= build/modules/host
KERNEL ?= 6.1
TEST_KERNELS ?= 6.1 6.12 debug
ALL_KERNELS ?= lean 6.1 6.12 6.12-rt 7.3 arm64 debug
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-print-directory
parallel := -j$(shell nproc)
# What builds the programs of the guest that KERNEL names.
cross := $(findstring arm64,$(KERNEL))
guest_make = $(if $(cross),scripts/cross-make,$(MAKE)) -s $(parallel)

.PHONY: all module tools install install-module install-tools clean
.PHONY: demo vm test test-all test-fleet lint bench guest
.DELETE_ON_ERROR:

all: module tools

include tools/tools.mk
include tools/install.mk
include selftests/selftests.mk

module:
	@scripts/build-module $(MODULE_DIR) '$(KDIR)'

install: install-module install-tools

# Kbuild's modules_install skips depmod with Debian's headers, which lack System.map.
install-module: module
	release=$$(/sbin/modinfo -F vermagic $(MODULE_DIR)/ktrace.ko | cut -d ' ' -f 1) && \
		install -Dm644 -t "$(DESTDIR)/lib/modules/$$release/updates" \
			$(MODULE_DIR)/ktrace.ko && \
		$(if $(DESTDIR),true,/sbin/depmod "$$release")

clean:
	rm -rf build

# Warnings stop a developer's build, but not a user's with a newer compiler.
guest lint test bench: export WERROR := -Werror

# The module, fixtures and tools for one guest kernel.
guest:
	@scripts/install-packages tools vm kernel test $(cross)
	@kernel=$$(tools/vm/fetch-kernel $(KERNEL)) && \
		KCFLAGS=-Werror scripts/build-module build/modules/$(KERNEL) "$$kernel/build" \
		$(if $(filter lean,$(KERNEL)),,selftests/fixtures selftests/corpus)
	+@$(guest_make) tools

# The command reaches the guest as it was typed, with no expansion by make.
unexport CMD
vm: export VM_COMMAND = $(value CMD)
vm: guest
	@tools/vm/boot $(KERNEL) "$$VM_COMMAND"

demo: guest
	@tools/vm/boot $(KERNEL) tools/vm/demo

lint:
	@scripts/install-packages tools vm kernel test lint bench
	@$(MAKE) -s $(parallel) tools selftests
	@selftests/run --lint

test:
	@scripts/install-packages tools vm kernel test lint bench
	@for kernel in $(TEST_KERNELS); do $(MAKE) guest-corpus KERNEL=$$kernel || exit; done
	@$(MAKE) -s $(parallel) selftests
	@selftests/run --lint --native $(TEST_PARTS) $(TEST_KERNELS)

test-all:
	@scripts/install-packages arm64
	@$(MAKE) test TEST_PARTS=--extra TEST_KERNELS='$(ALL_KERNELS)'

test-fleet:
	@scripts/install-packages tools vm fleet
	@$(MAKE) -s $(parallel) tools
	@selftests/tap 7200 fleet=selftests/fleet/run

bench: guest
	@scripts/install-packages bench
	@$(MAKE) -s $(parallel) bench-programs
	@selftests/bench/run $(KERNEL) $(BENCH)

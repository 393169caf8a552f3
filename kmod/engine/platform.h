/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the engine takes from its surroundings. It builds in user space too. */
#ifndef KTRACE_ENGINE_PLATFORM_H
#define KTRACE_ENGINE_PLATFORM_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/irqflags.h>
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/swab.h>
#include <asm/local.h>

static inline void *ktrace_engine_alloc(size_t bytes)
{
	return kvzalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
}
#else
#include <tools/program/kernel.h>
#endif

#include "uapi/program.h"
#include "uapi/ring.h"

#endif

// SPDX-License-Identifier: GPL-2.0-only
/* Compiles on every supported kernel. If it does not, no other test means anything. */
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/rethook.h>

#if !defined(CONFIG_X86_64) && (!defined(CONFIG_ARM64) || defined(CONFIG_CPU_BIG_ENDIAN))
#error "ktrace supports x86-64 and little-endian arm64 only"
#endif
#if !defined(CONFIG_EVENT_TRACING) || !defined(CONFIG_KALLSYMS)
#error "ktrace needs CONFIG_EVENT_TRACING, which any tracer selects, and CONFIG_KALLSYMS"
#endif
#if !defined(CONFIG_CGROUPS) || !defined(CONFIG_SYSFS)
#error "ktrace needs CONFIG_CGROUPS and CONFIG_SYSFS"
#endif

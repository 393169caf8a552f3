// SPDX-License-Identifier: GPL-2.0-only
/* Compiles on every supported kernel. If it does not, no other test means anything. */
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/rethook.h>

#if !defined(CONFIG_X86_64) && (!defined(CONFIG_ARM64) || defined(CONFIG_CPU_BIG_ENDIAN))
#error "ktrace supports x86-64 and little-endian arm64 only"
#endif
#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS)
#error "ktrace needs CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE"
#endif
#if !defined(CONFIG_KRETPROBES) || (defined(CONFIG_X86_64) && !defined(CONFIG_KRETPROBE_ON_RETHOOK))
#error "ktrace needs CONFIG_KPROBES, and Linux 6.1 or later"
#endif
#if !defined(CONFIG_GLOB) || !defined(CONFIG_CGROUPS) || !defined(CONFIG_SYSFS)
#error "ktrace needs CONFIG_GLOB, CONFIG_CGROUPS and CONFIG_SYSFS"
#endif

# SPDX-License-Identifier: GPL-2.0-only
obj-m := ktrace.o

ktrace-y := $(addprefix kmod/, \
	backlog.o blocked.o clock.o control.o device.o fetches.o files.o guard.o hit.o hotplug.o \
	listing.o machine.o maps.o modules.o offer.o paths.o pieces.o places.o probe.o programs.o \
	report.o ring.o rings.o session.o site.o strays.o target.o tasks.o tracepoint.o \
	user_stack.o wait.o \
	providers/syscall.o providers/task.o providers/timer.o providers/tracepoint.o \
	providers/uprobe.o providers/user_calls.o providers/user_hit.o providers/user_step.o \
	engine/aggregate.o engine/capture.o engine/interpreter.o engine/map.o \
	engine/shared.o engine/verifier.o \
	compat/$(SRCARCH).o)

ktrace-$(CONFIG_HAVE_HW_BREAKPOINT) += kmod/providers/user_watch.o

ifdef CONFIG_DYNAMIC_FTRACE
ktrace-y += $(addprefix kmod/providers/, \
	blacklist.o filter.o frames.o function.o graph.o hooks.o kprobe.o syscall_functions.o)
else
ktrace-y += kmod/compat/no_ftrace.o
endif

ccflags-y := -I$(src) -I$(obj) -DDISABLE_BRANCH_PROFILING

# No function of the tracer may be traceable.
ccflags-remove-y := $(CC_FLAGS_FTRACE)

$(addprefix $(obj)/,$(ktrace-y)): $(obj)/kmod/compat/features.h

quiet_cmd_features = PROBE   $@
      cmd_features = $(CONFIG_SHELL) $< $(objtree)/Module.symvers \
	$(CC) $(filter-out -Wp$(comma)-MMD%,$(c_flags)) >$@

$(obj)/kmod/compat/features.h: $(src)/kmod/compat/probe-features \
		$(wildcard $(src)/kmod/compat/tests/*.c) FORCE
	$(call if_changed,features)

targets += kmod/compat/features.h

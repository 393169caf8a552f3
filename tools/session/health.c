// SPDX-License-Identifier: GPL-2.0-only
#include "session/health.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "libktrace/libktrace.h"
#include "symbols/prototype.h"

/* The kernel gives the first user namespace this inode. */
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU

static __attribute__((format(printf, 5, 6))) struct ktrace_check *
found(struct ktrace_check *check, const char *name, enum ktrace_grade grade, const char *remedy,
      const char *format, ...)
{
	va_list args;

	*check = (struct ktrace_check){ .name = name, .grade = grade, .remedy = remedy };
	va_start(args, format);
	vsnprintf(check->finding, sizeof(check->finding), format, args);
	va_end(args);
	return check + 1;
}

#define good(check, name, ...) found(check, name, KTRACE_GRADE_GOOD, NULL, __VA_ARGS__)
#define limited(check, name, ...) found(check, name, KTRACE_GRADE_LIMITED, __VA_ARGS__)
#define broken(check, name, ...) found(check, name, KTRACE_GRADE_BROKEN, __VA_ARGS__)

static bool file_has(const char *path, const char *text)
{
	char *content;
	bool has = !ktrace_file_read(path, &content) && strstr(content, text);

	free(content);
	return has;
}

static struct ktrace_check *check_module(struct ktrace_check *check)
{
	if (!access(KTRACE_DEVICE, F_OK))
		return good(check, "module", "the module is loaded");
	if (!access("/sys/module/ktrace", F_OK))
		return broken(check, "module", "in a container, pass the device in",
			      "the module is loaded, but there is no " KTRACE_DEVICE);
	return broken(check, "module",
		      "run 'sudo modprobe ktrace', or 'sudo insmod ktrace.ko' where it was built",
		      "the module is not loaded");
}

static struct ktrace_check *check_permission(struct ktrace_check *check)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat namespace;

	syscall(SYS_capget, &header, sets);
	if (!(sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN)))
		return broken(check, "permission", "run ktrace as root, with sudo",
			      "no permission: this process lacks CAP_SYS_ADMIN");
	if (!stat("/proc/self/ns/user", &namespace) && namespace.st_ino != FIRST_USER_NAMESPACE)
		return broken(
			check, "permission", "run ktrace as root on the host",
			"no permission: CAP_SYS_ADMIN counts only in the first user namespace");
	return good(check, "permission", "this process has CAP_SYS_ADMIN");
}

static struct ktrace_check *check_lockdown(struct ktrace_check *check)
{
	if (file_has("/sys/kernel/security/lockdown", "[confidentiality]"))
		return broken(check, "lockdown",
			      "boot with lockdown=integrity, which allows tracing",
			      "lockdown is at confidentiality, which forbids tracing");
	return good(check, "lockdown", "lockdown allows tracing");
}

static struct ktrace_check *check_device(struct ktrace_check *check, struct ktrace_info *info)
{
	int error = ktrace_module_info(info);

	if (error)
		return broken(check, "device",
			      error == -EUSERS ? "end another trace"
					       : "check the device's owner and mode",
			      "%s", ktrace_error());
	if (info->abi != KTRACE_ABI)
		return broken(check, "abi", "reload the module that came with this command",
			      "ABI mismatch: the module speaks %u, and this command %u", info->abi,
			      KTRACE_ABI);
	return good(check, "abi", "the module and this command speak ABI %u", KTRACE_ABI);
}

static const struct ktrace_check *first_broken(const struct ktrace_check *check,
					       const struct ktrace_check *end)
{
	while (check < end && check->grade != KTRACE_GRADE_BROKEN)
		check++;
	return check < end ? check : NULL;
}

static struct ktrace_check *check_access(struct ktrace_check *checks, struct ktrace_info *info)
{
	struct ktrace_check *end = check_lockdown(check_permission(check_module(checks)));

	return first_broken(checks, end) ? end : check_device(end, info);
}

static struct ktrace_check *check_kprobes(struct ktrace_check *check)
{
	if (!file_has("/sys/kernel/debug/kprobes/enabled", "0"))
		return check;
	return limited(check, "kprobes", "write 1 to /sys/kernel/debug/kprobes/enabled",
		       "kprobes are switched off, so a site inside a function never fires");
}

static struct ktrace_check *check_hooks(struct ktrace_check *check)
{
	if (file_has("/proc/sys/kernel/ftrace_enabled", "0"))
		check = broken(check, "ftrace", "run 'sudo sysctl kernel.ftrace_enabled=1'",
			       "ftrace is switched off, so no function can be probed");
	else if (!access("/proc/sys/kernel/ftrace_enabled", F_OK))
		check = good(check, "ftrace", "ftrace is on");
	check = check_kprobes(check);
	if (file_has("/proc/sys/kernel/kptr_restrict", "2"))
		check = limited(
			check, "symbols", "run 'sudo sysctl kernel.kptr_restrict=1'",
			"the kernel hides its addresses, so only modules and syscalls can be probed");
	if (access(KTRACE_BTF_FOLDER "vmlinux", F_OK))
		return limited(check, "btf", "use a kernel with CONFIG_DEBUG_INFO_BTF",
			       "the kernel has no BTF, so arguments have no names or types");
	return good(check, "btf", "the kernel has BTF for arguments' names and types");
}

static struct ktrace_check *check_features(struct ktrace_check *check, uint32_t features)
{
	static const struct {
		uint32_t feature;
		const char *name, *remedy, *finding;
	} lacks[] = {
		{ KTRACE_FEATURE_FTRACE, "ftrace", "use a kernel with CONFIG_DYNAMIC_FTRACE",
		  "the kernel has no ftrace, so its functions cannot be probed" },
		{ KTRACE_FEATURE_KPROBES, "kprobes", "use a kernel with CONFIG_KPROBES",
		  "the kernel has no kprobes, so returns and instructions cannot be probed" },
		{ KTRACE_FEATURE_UPROBES, "uprobes", "use a kernel with CONFIG_UPROBE_EVENTS",
		  "the kernel has no uprobes, so user code cannot be probed" },
		{ KTRACE_FEATURE_FIELDS, "perf", "use a kernel with CONFIG_PERF_EVENTS",
		  "the kernel has no perf events, so tracepoints have no fields" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lacks); i++)
		if (!(features & lacks[i].feature))
			check = limited(check, lacks[i].name, lacks[i].remedy, "%s",
					lacks[i].finding);
	return check;
}

size_t ktrace_health_check(struct ktrace_check checks[KTRACE_MAX_CHECKS])
{
	struct ktrace_info info = {};
	struct ktrace_check *check = check_hooks(check_access(checks, &info));

	if (info.abi != KTRACE_ABI)
		return check - checks;
	check = check_features(check, info.features);
	if (info.features & KTRACE_FEATURE_WAIT)
		check = good(check, "waiting", "a traced task can wait for the reader");
	else
		check = limited(
			check, "waiting", "use a larger --buffer",
			"the kernel does not export task_work_add, so a full ring loses syscalls");
	if (info.return_frames && info.features & KTRACE_FEATURE_KPROBES)
		check = good(check, "frames", "%u calls can await their return at once",
			     info.return_frames);
	return check - checks;
}

int ktrace_health_require(void)
{
	struct ktrace_check checks[KTRACE_MAX_CHECKS];
	struct ktrace_info info;
	const struct ktrace_check *check = first_broken(checks, check_access(checks, &info));

	return check ? ktrace_fail(-EPERM, "%s; %s", check->finding, check->remedy) : 0;
}

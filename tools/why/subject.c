// SPDX-License-Identifier: GPL-2.0-only
#include "why/subject.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/symbol_name.h"

static bool is_loaded(const struct ktrace_kallsyms *kallsyms, const char *module)
{
	ktrace_array_for_each(symbol, &kallsyms->symbols)
		if (symbol->module && !strcmp(symbol->module, module))
			return true;
	return false;
}

/* depmod lists each exported function as "alias symbol:FUNCTION MODULE". */
static char *find_exporter(const char *function)
{
	char *key = ktrace_format("symbol:%s ", function), *path, *text, *at, *module = NULL;
	struct utsname system;

	uname(&system);
	path = ktrace_format("/lib/modules/%s/modules.symbols", system.release);
	if (!ktrace_file_read(path, &text) && (at = strstr(text, key))) {
		at += strlen(key);
		module = ktrace_format("%.*s", (int)strcspn(at, "\n"), at);
	}
	free(text);
	free(path);
	free(key);
	return module;
}

/* The module that has the function, or NULL if it is the kernel's or nobody's. */
static char *find_owner(const struct ktrace_kallsyms *kallsyms, const char *function)
{
	ktrace_array_for_each(symbol, &kallsyms->symbols)
		if (ktrace_name_derives(symbol->name, function))
			return symbol->module ? ktrace_strdup(symbol->module) : NULL;
	return find_exporter(function);
}

/* A module's name has underscores where its file's may have dashes. */
static void replace_dashes(char *module)
{
	while (module && (module = strchr(module, '-')))
		*module = '_';
}

static int open_running(struct ktrace_subject *subject)
{
	int error = ktrace_kallsyms_get(&subject->kallsyms);

	if (error)
		return error;
	if (!subject->module)
		subject->module = find_owner(&subject->kallsyms, subject->function);
	replace_dashes(subject->module);
	subject->unloaded = subject->module && !is_loaded(&subject->kallsyms, subject->module);
	if (subject->unloaded)
		return ktrace_atlas_open_unloaded(&subject->atlas, subject->module);
	error = ktrace_atlas_open_running(&subject->atlas, &subject->kallsyms, subject->module);
	if (!error && !subject->atlas.image->elf)
		ktrace_image_read_live(subject->atlas.image, &subject->kallsyms, subject->module);
	return error;
}

static int open_file(struct ktrace_subject *subject, const char *path)
{
	int error = ktrace_atlas_open(&subject->atlas, path);
	const struct ktrace_image *image = subject->atlas.image;

	if (error)
		return error;
	if (!image->kernel) {
		subject->file = realpath(path, NULL) ?: ktrace_strdup(path);
	} else if (image->relocatable) {
		subject->module =
			ktrace_format("%.*s", (int)strcspn(basename(path), "."), basename(path));
		replace_dashes(subject->module);
	}
	return 0;
}

static const char *skip_provider(const char *name)
{
	static const char *const providers[] = { "kprobe:", "kretprobe:", "uprobe:", "uretprobe:" };

	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (!strncmp(name, providers[i], strlen(providers[i])))
			return name + strlen(providers[i]);
	return name;
}

int ktrace_subject_split(const char *name, char **owner, char **function)
{
	const char *rest = skip_provider(name), *colon = strrchr(rest, ':');

	*owner = colon ? ktrace_format("%.*s", (int)(colon - rest), rest) : NULL;
	*function = ktrace_strdup(colon ? colon + 1 : rest);
	if (!**function || **function == '.' || colon == rest)
		return ktrace_fail(-EINVAL,
				   "'%s' is not FUNCTION, MODULE:FUNCTION or FILE:FUNCTION", name);
	return 0;
}

bool ktrace_subject_is_file(const char *owner)
{
	struct stat status;

	return owner &&
	       (strpbrk(owner, "/.") || (!stat(owner, &status) && S_ISREG(status.st_mode)));
}

int ktrace_subject_open(struct ktrace_subject *subject, const char *name, const char *vmlinux)
{
	char *owner;
	int error;

	*subject = (struct ktrace_subject){};
	error = ktrace_subject_split(name, &owner, &subject->function);
	/* A clone's name stands for its function. */
	if (!ktrace_is_glob(subject->function))
		*strchrnul(subject->function, '.') = '\0';

	if (!error && owner && vmlinux) {
		error = ktrace_fail(-EINVAL, "--vmlinux takes a plain FUNCTION, not '%s'", name);
	} else if (!error && (vmlinux || ktrace_subject_is_file(owner))) {
		error = open_file(subject, vmlinux ?: owner);
	} else if (!error) {
		subject->module =
			owner && strcmp(owner, "vmlinux") != 0 ? ktrace_strdup(owner) : NULL;
		error = open_running(subject);
	}
	subject->atlas.keeps_answers = true;
	free(owner);
	if (error)
		ktrace_subject_close(subject);
	return error;
}

void ktrace_subject_close(struct ktrace_subject *subject)
{
	ktrace_atlas_close(&subject->atlas);
	ktrace_kallsyms_free(&subject->kallsyms);
	free(subject->function);
	free(subject->module);
	free(subject->file);
	*subject = (struct ktrace_subject){};
}

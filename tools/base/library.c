// SPDX-License-Identifier: GPL-2.0-only
#include "base/library.h"

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <string.h>

void *ktrace_library_bind(struct ktrace_deferred *deferred)
{
	const char *name = strchr(deferred->names, '\0') + 1, *version = strchr(name, '\0') + 1;
	int saved = errno;
	void *library = dlopen(deferred->names, RTLD_LAZY), *function = NULL;

	if (library)
		function = *version ? dlvsym(library, name, version) : dlsym(library, name);
	if (!function)
		errx(2, "cannot load a library that this needs: %s", dlerror());
	/* Threads may race to get here, and all store the same. */
	__atomic_store_n(&deferred->function, function, __ATOMIC_RELEASE);
	errno = saved;
	return function;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The part of the catalog that is in user programs. */
#include <errno.h>

#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "session/catalog.h"
#include "symbols/body.h"
#include "symbols/demangle.h"
#include "symbols/signature.h"
#include "symbols/user_search.h"

static int offer_functions(struct ktrace_catalog *catalog, const struct ktrace_probe_name *name,
			   struct ktrace_user_file *file)
{
	int error = catalog->kernel.wants_prototypes ? ktrace_user_file_read_debug_info(file) : 0;

	if (error)
		return error;
	ktrace_array_for_each(symbol, &file->atlas.image->symbols) {
		char *function;

		if (ktrace_name_is_cold(symbol->name) ||
		    !ktrace_symbol_matches(name->pattern, symbol->name))
			continue;
		function = ktrace_demangle(symbol->name, true);
		*ktrace_array_add(&catalog->offers) = (struct ktrace_offer){
			ktrace_format("%s:%s:%s", name->provider, file->atlas.image->path,
				      function),
			.prototype = symbol->indirect
					     ? NULL
					     : ktrace_signature_find(&catalog->user.prototypes,
								     &file->atlas, symbol->address,
								     NULL),
		};
		free(function);
	}
	return 0;
}

static int offer_usdts(struct ktrace_catalog *catalog, const struct ktrace_probe_name *name,
		       const struct ktrace_user_file *file)
{
	int error = file->usdt_error ? ktrace_fail(-ENOEXEC, "%s", file->usdt_error) : 0;

	ktrace_array_for_each(usdt, &file->usdts) {
		struct ktrace_offer *offer;

		if (error || !ktrace_matches(name->module ?: "*", usdt->provider) ||
		    !ktrace_matches(name->pattern, usdt->name))
			continue;
		offer = ktrace_array_add(&catalog->offers);
		offer->probe = ktrace_format("usdt:%s:%s:%s", file->atlas.image->path,
					     usdt->provider, usdt->name);
		if (catalog->kernel.wants_prototypes)
			error = ktrace_user_describe_usdt(&catalog->user, file->atlas.image, usdt,
							  &offer->prototype);
	}
	return error;
}

static int offer_named(struct ktrace_catalog *catalog, const struct ktrace_probe_name *name)
{
	struct ktrace_user_files files = {};
	int error = ktrace_user_files_find(&catalog->user, name->file, name->pid, &files);

	ktrace_array_for_each(file, &files)
		error = error
				?: name->is_usdt ? offer_usdts(catalog, name, *file)
						 : offer_functions(catalog, name, *file);
	free(files.items);
	return error;
}

static int offer_both(struct ktrace_catalog *catalog, const char *file, const char *pattern)
{
	struct ktrace_probe_name name = { .provider = "uprobe",
					  .file = (char *)file,
					  .pattern = (char *)pattern };
	int error = offer_named(catalog, &name);

	name.is_usdt = true;
	return error ?: offer_named(catalog, &name);
}

int ktrace_catalog_search_user(struct ktrace_catalog *catalog, const char *glob)
{
	const char *colon = strchr(glob, ':');
	/* "usdt:*" and "uprobe:libc" leave out the last part. */
	char *whole = ktrace_format("%s%s", glob, colon && !strchr(colon + 1, ':') ? ":*" : "");
	struct ktrace_probe_name name;
	bool is_name = !ktrace_probe_name_parse(&name, whole);
	int result = 0;

	if (is_name && ktrace_probe_name_is_user(&name))
		result = offer_named(catalog, &name) ?: 1;
	else if (!is_name && !colon && strchr(glob, '/'))
		result = offer_both(catalog, glob, "*") ?: 1;
	else if (!is_name && catalog->user.pid)
		result = offer_both(catalog, "*", glob) ?: 1;
	ktrace_probe_name_free(&name);
	free(whole);
	return result;
}

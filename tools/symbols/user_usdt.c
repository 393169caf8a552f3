// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "base/nearest.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/isa.h"
#include "symbols/user_search.h"

/* Several static variables can bear one name, and nothing says which is meant. */
static uint64_t find_variable(void *context, const char *name, size_t length)
{
	const struct ktrace_image *image = context;
	int count = dwfl_module_getsymtab(image->module);
	GElf_Addr bias = 0, found = 0;

	dwfl_module_getelf(image->module, &bias);
	for (int i = 1; i < count; i++) {
		GElf_Word section;
		GElf_Addr address;
		GElf_Sym raw;
		const char *other = dwfl_module_getsym_info(image->module, i, &raw, &address,
							    &section, NULL, NULL);

		if (!other || strncmp(other, name, length) != 0 || !strchr("@", other[length]) ||
		    section == SHN_UNDEF || GELF_ST_TYPE(raw.st_info) == STT_TLS)
			continue;
		if (found && found != address - bias)
			return 0;
		found = address - bias;
	}
	return found;
}

int ktrace_user_describe_usdt(struct ktrace_user_space *space, const struct ktrace_image *image,
			      const struct ktrace_usdt *usdt,
			      const struct ktrace_prototype **prototype)
{
	struct ktrace_prototype *made = ktrace_calloc(1, sizeof(*made));
	int count = ktrace_usdt_locate_args(usdt, find_variable, (void *)image, made->locations);

	*prototype = *ktrace_array_add(&space->prototypes.made) = made;
	if (count < 0)
		return ktrace_fail(count, "%s: %s", image->path, ktrace_error());
	made->count = count;
	for (int i = 0; i < count; i++) {
		const struct ktrace_arg *arg = &made->locations[i];

		made->parameters[i] = (struct ktrace_parameter){
			arg->size ? ktrace_format("%sint%d_t arg%d", arg->is_signed ? "" : "u",
						  arg->size * 8, i)
				  : ktrace_format("arg%d", i),
			{ arg->is_signed ? KTRACE_STYLE_SIGNED : KTRACE_STYLE_UNSIGNED,
			  arg->size ?: sizeof(uint64_t) },
		};
	}
	return 0;
}

static void tell_of_missing_args(struct ktrace_user_search *search, const struct ktrace_usdt *usdt,
				 const struct ktrace_prototype *prototype)
{
	for (unsigned int i = 0; i < prototype->count && !search->remark; i++)
		if (prototype->locations[i].kind == KTRACE_ARG_MISSING)
			search->remark = ktrace_format(
				"arg%u in '%s' cannot be read: it is a float, thread-local, or a variable that no one symbol names",
				i, usdt->args);
}

static int add_usdt(struct ktrace_user_search *search, const struct ktrace_usdt *usdt)
{
	const struct ktrace_image_symbol *host =
		ktrace_image_symbol_at(search->image, usdt->address);
	char *name = ktrace_format("%s:%s", usdt->provider, usdt->name);
	struct ktrace_user_site site = { name, host ? host->name : name,
					 host ? host->address : usdt->address };
	int error = ktrace_user_describe_usdt(search->space, search->image, usdt, &site.prototype);

	site.args = site.prototype->locations;
	site.arg_count = site.prototype->count;
	if (!error &&
	    !ktrace_image_has(search->image, usdt->address, ktrace_isa_of(search->image)->nop))
		error = ktrace_fail(-ENOEXEC,
				    "%s: the USDT note of %s is damaged: it leads to no nop",
				    search->image->path, name);
	if (!error && search->kernel->wants_prototypes)
		tell_of_missing_args(search, usdt, site.prototype);
	error = error ?: ktrace_user_add_place(search, &site, usdt->address, KTRACE_USER_ENTRY);
	free(name);
	return error;
}

int ktrace_user_add_usdts(struct ktrace_user_search *search)
{
	const struct ktrace_probe_name *name = search->name;
	struct ktrace_nearest nearest = { .wanted = name->pattern };
	const struct ktrace_user_file *file = search->file;
	size_t count = 0;

	if (file->usdt_error)
		return ktrace_fail(-ENOEXEC, "%s", file->usdt_error);
	ktrace_array_for_each(usdt, &file->usdts) {
		int error;

		if (name->module && !ktrace_matches(name->module, usdt->provider))
			continue;
		ktrace_nearest_offer(&nearest, usdt->name);
		if (!ktrace_matches(name->pattern, usdt->name))
			continue;
		error = add_usdt(search, usdt);
		if (error)
			return error;
		count++;
	}
	if (count)
		return 0;
	return ktrace_fail(-ENOENT, "%s has no %s%s", search->image->path,
			   file->usdts.count ? "such USDT probe" : "USDT probes",
			   ktrace_nearest_hint(&nearest));
}

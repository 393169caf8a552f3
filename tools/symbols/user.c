// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/user_search.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/intern.h"
#include "base/pattern.h"
#include "libktrace/libktrace.h"
#include "symbols/libraries.h"
#include "symbols/sorted.h"

/*
 * The kernel raises a semaphore in the first writable mapping of its page of the
 * file. Where two segments share that page, it is the wrong one: the program
 * would never fire the probe, and the kernel could not remove the breakpoint.
 */
static bool is_mapped_twice(const struct ktrace_image *image, const GElf_Phdr *own, uint64_t offset)
{
	uint64_t page = offset / getpagesize();
	GElf_Phdr other;

	for (int i = 0; gelf_getphdr(image->elf, i, &other); i++)
		if (other.p_type == PT_LOAD && other.p_flags & PF_W && other.p_filesz &&
		    other.p_vaddr < own->p_vaddr && other.p_offset / getpagesize() <= page &&
		    (other.p_offset + other.p_filesz - 1) / getpagesize() >= page)
			return true;
	return false;
}

/* All probes on an instruction must name the same semaphore, even those that are not USDT. */
static int find_semaphore(const struct ktrace_user_search *search, uint64_t address, __u64 *offset)
{
	ktrace_array_for_each_at(usdt, &search->file->usdts, address) {
		GElf_Phdr segment = ktrace_image_segment_at(search->image, usdt->semaphore);

		if (!usdt->semaphore)
			continue;
		*offset = usdt->semaphore - segment.p_vaddr + segment.p_offset;
		if (!(segment.p_flags & PF_W) || *offset % sizeof(uint16_t))
			return ktrace_fail(
				-ENOEXEC,
				"%s: the USDT note of %s:%s is damaged: its semaphore is not in the file's data",
				search->image->path, usdt->provider, usdt->name);
		if (is_mapped_twice(search->image, &segment, *offset))
			return ktrace_fail(
				-EOPNOTSUPP,
				"%s maps the page of the semaphore of %s:%s twice, and the kernel would raise the wrong one; link it with -z separate-loadable-segments",
				search->image->path, usdt->provider, usdt->name);
	}
	return 0;
}

int ktrace_user_add_place(struct ktrace_user_search *search, const struct ktrace_user_site *site,
			  uint64_t address, enum ktrace_user_role role)
{
	struct ktrace_user_place user = { search->file->fd, role, search->functions };
	GElf_Phdr segment = ktrace_image_segment_at(search->image, address);
	uint64_t offset = address - segment.p_vaddr + segment.p_offset;
	/* An exit can lie in a part of its own. */
	uint32_t within = role == KTRACE_USER_ENTRY ? address - site->start : 0;
	int error = find_semaphore(search, address, &user.semaphore);
	struct ktrace_origin origin;

	if (error)
		return error;
	if (!(segment.p_flags & PF_X) || offset >= (uint64_t)search->file->status.st_size)
		return ktrace_fail(-ENOEXEC,
				   "%s has no code at %#" PRIx64
				   "; it is damaged, or only a debug file",
				   search->image->path, address);
	origin = (struct ktrace_origin){
		.name = ktrace_strdup(site->symbol),
		.module = ktrace_strdup(basename(search->image->path)),
		.function = site->function ? ktrace_intern(site->function) : NULL,
		.prototype = site->prototype,
		.file = search->file,
		.is_copy = site->is_copy,
		.user = memcpy(ktrace_calloc(1, sizeof(user)), &user, sizeof(user)),
	};
	if (site->args)
		origin.args = memcpy(ktrace_calloc(KTRACE_MAX_ARGS, sizeof(*site->args)),
				     site->args, site->arg_count * sizeof(*site->args));
	ktrace_resolution_add(search->resolution,
			      (struct ktrace_place){ .where = offset - within,
						     .user = (uintptr_t)origin.user,
						     .args = (uintptr_t)origin.args,
						     .offset = within,
						     .arg_count = site->arg_count },
			      origin);
	return 0;
}

static int search_files(struct ktrace_user_search *search, const struct ktrace_user_files *files)
{
	bool has_match = false;

	ktrace_array_for_each(file, files) {
		int error;

		search->file = *file;
		search->image = (*file)->atlas.image;
		error = search->name->is_usdt ? ktrace_user_add_usdts(search)
					      : ktrace_user_add_functions(search);
		if (error && (error != -ENOENT || files->count == 1))
			return error;
		has_match |= !error;
	}
	if (!has_match)
		return ktrace_fail(-ENOENT, "nothing in any of %zu files matches", files->count);
	return 0;
}

/* These are empty shells since glibc 2.34, which scripts still name. */
static bool has_moved_to_libc(const char *file)
{
	static const char *const shells[] = { "libpthread", "libdl", "librt", "libutil", "libanl" };

	for (size_t i = 0; file && i < ARRAY_SIZE(shells); i++)
		if (ktrace_library_is_named(shells[i], file) ||
		    ktrace_library_is_named(file, shells[i]))
			return true;
	return false;
}

static int search_named(struct ktrace_user_search *search, const char *file)
{
	struct ktrace_user_files files = {};
	int error = ktrace_user_files_find(search->space, file, search->name->pid, &files);

	error = error ?: search_files(search, &files);
	free(files.items);
	return error;
}

int ktrace_resolve_user(struct ktrace_user_space *space, const struct ktrace_kernel *kernel,
			const struct ktrace_probe_name *name, struct ktrace_resolution *resolution)
{
	struct ktrace_user_search search = { space, kernel, name, resolution };
	int error;

	resolution->coverage = KTRACE_COVERAGE_COMPLETE;
	error = search_named(&search, name->file);
	if (error == -ENOENT && has_moved_to_libc(name->file))
		error = search_named(&search, "libc");
	if (search.remark) {
		char *gap = resolution->gap;

		resolution->gap =
			ktrace_format("%s%s%s", gap ?: "", gap ? "; " : "", search.remark);
		free(gap);
	}
	free(search.remark);
	ktrace_table_free(&search.visited);
	if (!error && !resolution->places.count)
		return ktrace_fail(-ENOENT, "%s", resolution->gap ?: "it never returns");
	return error;
}

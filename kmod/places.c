// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kmod/pieces.h"
#include "kmod/offer.h"
#include "kmod/places.h"
#include "kmod/providers/uprobe.h"

static bool is_valid_arg(const struct ktrace_arg *arg, bool is_user)
{
	if (arg->kind > KTRACE_ARG_CONSTANT || arg->reserved || arg->shift >= BITS_PER_TYPE(u64))
		return false;
	if (!is_user && (arg->scaled || arg->scale || arg->shift || arg->is_signed))
		return false;
	if (arg->kind == KTRACE_ARG_MEMORY || (is_user && arg->size))
		return is_power_of_2(arg->size) && arg->size <= sizeof(u64);
	return !arg->size;
}

static int copy_args(struct ktrace_session *session, enum ktrace_probe_kind kind,
		     struct ktrace_checked_place *to, const struct ktrace_place *from)
{
	size_t size = from->arg_count * sizeof(*to->args);

	if (from->arg_count > KTRACE_MAX_ARGS)
		return ktrace_refuse(session, -E2BIG, "a site has at most %u arguments",
				     KTRACE_MAX_ARGS);
	to->arg_count = from->arg_count;
	if (!from->args || !size)
		return 0;
	to->args = kmalloc(size, KTRACE_GFP);
	if (!to->args)
		return -ENOMEM;
	if (copy_from_user(to->args, u64_to_user_ptr(from->args), size))
		return -EFAULT;
	for (u32 i = 0; i < to->arg_count; i++)
		if (!is_valid_arg(&to->args[i], ktrace_kind_is_user(kind)))
			return ktrace_refuse(session, -EINVAL, "argument %u is malformed", i);
	return 0;
}

static int copy_name(struct ktrace_session *session, char **to, u64 from, long room)
{
	char *name = strndup_user(u64_to_user_ptr(from), room);

	if (name == ERR_PTR(-EINVAL))
		return ktrace_refuse(session, -E2BIG, "a name is longer than %ld bytes", room - 1);
	if (IS_ERR(name))
		return PTR_ERR(name);
	/* That copy is charged to no cgroup. */
	*to = kstrdup(name, KTRACE_GFP);
	kfree(name);
	return *to ? 0 : -ENOMEM;
}

static int check_range(struct ktrace_session *session, u64 where, u64 least, u64 most,
		       const char *what)
{
	if (where < least || where > most)
		return ktrace_refuse(session, -EINVAL, "%llu is not %s", where, what);
	return 0;
}

static int check_where(struct ktrace_session *session, enum ktrace_probe_kind kind, u64 where)
{
	if (ktrace_kind_is_syscall(kind))
		return check_range(session, where, 0, KTRACE_SYSCALL_PLACE(KTRACE_SYSCALL_ABIS, 0) - 1,
				   "a syscall's place");
	if (kind == KTRACE_PROBE_TASK)
		return check_range(session, where, 0, KTRACE_TASK_EVENTS - 1, "an event of a task");
	if (kind == KTRACE_PROBE_PROFILE || kind == KTRACE_PROBE_INTERVAL)
		return check_range(session, where, KTRACE_MIN_PERIOD_NS, KTRACE_MAX_PERIOD_NS,
				   "a period that a timer can have");
	if (!ktrace_arch_is_kernel_image(where))
		return ktrace_refuse(session, -EINVAL,
				     "%#llx is not in the kernel proper; a module goes by its name",
				     where);
	return 0;
}

static int copy_functions(struct ktrace_session *session, struct ktrace_checked_place *to,
			  const struct ktrace_place *from)
{
	u32 count = from->function_count;
	int error = 0;

	if (count > KTRACE_MAX_SYSCALL_FUNCTIONS)
		return ktrace_refuse(session, -E2BIG, "a syscall has at most %u functions",
				     KTRACE_MAX_SYSCALL_FUNCTIONS);
	/* With LTO, a syscall's function can be inlined where the kernel picks it. */
	if (!count || !IS_ENABLED(CONFIG_DYNAMIC_FTRACE) || IS_ENABLED(CONFIG_LTO))
		return 0;
	to->functions = kcalloc(count + 1, sizeof(*to->functions), KTRACE_GFP);
	if (!to->functions)
		return -ENOMEM;
	if (copy_from_user(to->functions, u64_to_user_ptr(from->functions), count * sizeof(u64)))
		return -EFAULT;
	for (u32 i = 0; i < count && !error; i++)
		error = check_where(session, KTRACE_PROBE_ENTRY, to->functions[i]);
	return error;
}

static enum ktrace_probe_kind kind_of(enum ktrace_probe_kind given, const struct ktrace_place *place)
{
	if (given == KTRACE_PROBE_TRACEPOINT && place->flags == KTRACE_PLACE_SYS_ENTER)
		return KTRACE_PROBE_SYSCALL_ENTRY;
	if (given == KTRACE_PROBE_TRACEPOINT && place->flags == KTRACE_PLACE_SYS_EXIT)
		return KTRACE_PROBE_SYSCALL;
	return given;
}

/* The one that a place may have, if its probe was @given and its sites are of @kind. */
static u16 flag_of(enum ktrace_probe_kind given, enum ktrace_probe_kind kind)
{
	if (kind == KTRACE_PROBE_SYSCALL_ENTRY)
		return KTRACE_PLACE_SYS_ENTER;
	if (kind == KTRACE_PROBE_GRAPH)
		return KTRACE_PLACE_FENCE;
	return kind != given ? KTRACE_PLACE_SYS_EXIT : 0;
}

static int copy_place(struct ktrace_session *session, enum ktrace_probe_kind given,
		      struct ktrace_checked_place *to, const struct ktrace_place *from,
		      u64 functions)
{
	enum ktrace_probe_kind kind = kind_of(given, from);
	const char *denial = ktrace_offer_denial(kind, from);
	int error = copy_args(session, kind, to, from);

	to->kind = kind;
	to->flags = from->flags;
	if (denial)
		return ktrace_refuse(session, -EOPNOTSUPP, "%s", denial);
	if (error)
		return error;
	if (from->flags && from->flags != flag_of(given, kind))
		return ktrace_refuse(session, -EINVAL, "unknown flags for this kind of place");
	if (ktrace_kind_is_user(kind))
		return ktrace_user_place_copy(session, kind, to, from, functions);
	if (ktrace_kind_is_syscall(kind)) {
		to->address = from->where;
		error = check_where(session, kind, from->where);
		if (from->flags == KTRACE_PLACE_SYS_ENTER)
			return error ?: copy_functions(session, to, from);
		return error ?: ktrace_pieces_copy(session, to->pieces, from);
	}
	if (kind == KTRACE_PROBE_GRAPH_ROOT && from->depth > KTRACE_GRAPH_DEPTH)
		return ktrace_refuse(session, -E2BIG, "a graph has at most %u levels",
				     KTRACE_GRAPH_DEPTH);
	if (from->offset && kind != KTRACE_PROBE_ENTRY && kind != KTRACE_PROBE_TRACEPOINT &&
	    kind != KTRACE_PROBE_GRAPH_ROOT)
		return ktrace_refuse(session, -EINVAL, "only an entry probe takes an offset");
	if (from->module && !ktrace_kind_is_function(kind))
		return ktrace_refuse(session, -EINVAL, "only a function's place names a module");
	to->offset = from->offset;

	if (from->module)
		return copy_name(session, &to->module, from->module, KTRACE_MODULE_BYTES) ?:
		       copy_name(session, &to->pattern, from->where, KTRACE_SYMBOL_BYTES);
	if (kind == KTRACE_PROBE_TRACEPOINT || kind == KTRACE_PROBE_RAW_TRACEPOINT)
		return copy_name(session, &to->pattern, from->where, KTRACE_SYMBOL_BYTES);
	to->address = from->where;
	return check_where(session, kind, from->where);
}

struct ktrace_checked_place *ktrace_places_copy(struct ktrace_session *session,
						const struct ktrace_attach *attach)
{
	const struct ktrace_place __user *from = u64_to_user_ptr(attach->places);
	u64 functions = ktrace_user_functions_reserve();
	struct ktrace_checked_place *places;

	if (!attach->place_count)
		return ERR_PTR(ktrace_refuse(session, -EINVAL, "a probe needs a place"));
	if (attach->place_count > KTRACE_MAX_PLACES)
		return ERR_PTR(ktrace_refuse(session, -E2BIG, "a probe has at most %u places",
					     KTRACE_MAX_PLACES));
	places = kvcalloc(attach->place_count, sizeof(*places), KTRACE_GFP);
	if (!places)
		return ERR_PTR(-ENOMEM);

	for (u32 i = 0; i < attach->place_count; i++) {
		struct ktrace_place place;
		int error = -EFAULT;

		if (!copy_from_user(&place, &from[i], sizeof(place)))
			error = copy_place(session, attach->kind, &places[i], &place, functions);
		if (error) {
			ktrace_places_free(places, i + 1);
			return ERR_PTR(error);
		}
	}
	return places;
}

void ktrace_places_free(struct ktrace_checked_place *places, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		ktrace_user_spot_free(places[i].spot);
		kfree(places[i].functions);
		kfree(places[i].args);
		kfree(places[i].pattern);
		kfree(places[i].module);
	}
	kvfree(places);
}

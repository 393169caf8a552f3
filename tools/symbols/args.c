// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the DWARF locations of a function's parameters into a site's argument
 * table. A parameter is a variable, and its location follows its changes, so
 * it is taken only where it must still hold the argument.
 */
#include <dwarf.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/calls.h"
#include "symbols/notes.h"

#define AFTER_ALL_VIEWS UINT_MAX

struct expression {
	Dwarf_Attribute list;
	Dwarf_Op *ops;
	size_t count;
};

struct views {
	const uint8_t *at, *end;
};

/* GCC's pairs of view numbers, one for each entry of the location list. */
static struct views find_views(Dwarf_Die *parameter)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(parameter->cu));
	Dwarf_Attribute value;
	Dwarf_Half version;
	Dwarf_Word offset;
	Elf_Data *data;

	if (!dwarf_attr(parameter, DW_AT_GNU_locviews, &value) ||
	    dwarf_cu_info(parameter->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL))
		return (struct views){};
	/* libdw does not know the attribute, and so which section its offset is for. */
	value.form = DW_FORM_data4;
	if (dwarf_formudata(&value, &offset))
		return (struct views){};
	data = elf_getdata(
		ktrace_elf_next_section(elf, NULL, version < 5 ? ".debug_loc" : ".debug_loclists"),
		NULL);
	if (!data || !data->d_buf || offset >= data->d_size)
		return (struct views){};
	return (struct views){ (uint8_t *)data->d_buf + offset,
			       (uint8_t *)data->d_buf + data->d_size };
}

static unsigned int next_view(struct views *views)
{
	unsigned int view = 0;

	for (int shift = 0; views->at < views->end && shift < 28; shift += 7) {
		view |= (*views->at & 0x7fU) << shift;
		if (!(*views->at++ & 0x80))
			break;
	}
	return view;
}

static struct expression find_expression(Dwarf_Die *parameter, uint64_t address, unsigned int view)
{
	struct views views = find_views(parameter);
	struct expression found = {};
	Dwarf_Addr base, start, end;

	if (!dwarf_attr(parameter, DW_AT_location, &found.list))
		return found;
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(&found.list, at, &base, &start, &end,
							&found.ops, &found.count)) > 0;) {
		unsigned int start_view = next_view(&views), end_view = next_view(&views);

		if ((start < address || (start == address && start_view <= view)) &&
		    (address < end || (address == end && view < end_view)))
			return found;
	}
	return (struct expression){};
}

static bool is_register(const Dwarf_Op *op)
{
	return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

/* Reads an operation that gives a register's value, plus a number. */
static bool read_sum(const struct ktrace_body *body, const Dwarf_Op *op, struct ktrace_arg *arg)
{
	uint64_t index = op->atom == DW_OP_bregx || op->atom == DW_OP_regx ? op->number : UINT_MAX;

	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		index = op->atom - DW_OP_reg0;
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
		index = op->atom - DW_OP_breg0;
		arg->value += op->number;
	}
	if (op->atom == DW_OP_bregx)
		arg->value += op->number2;
	arg->index = index;
	return index < ktrace_arches[body->flow.image->arch].ip;
}

static bool read_frame_base(const struct ktrace_body *body, uint64_t address,
			    struct ktrace_arg *arg)
{
	Dwarf_Attribute value;
	Dwarf_Frame *frame;
	Dwarf_Op *ops;
	size_t count;
	bool found;

	if (dwarf_getlocation_addr(dwarf_attr(&body->scopes.items[0].die, DW_AT_frame_base, &value),
				   address, &ops, &count, 1) != 1 ||
	    count != 1)
		return false;
	if (ops->atom != DW_OP_call_frame_cfa)
		return read_sum(body, ops, arg);
	frame = ktrace_image_frame_at(body->flow.image, address);
	found = frame && !dwarf_frame_cfa(frame, &ops, &count) && count == 1 &&
		read_sum(body, ops, arg);
	free(frame);
	return found;
}

static bool read_constant(const Dwarf_Op *op, struct ktrace_arg *arg)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		arg->value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		arg->value = op->number;
	else
		return false;
	arg->kind = KTRACE_ARG_CONSTANT;
	return true;
}

/* Reads "what a register held on entry", if it still does: nothing on the way has written it. */
static bool read_entry_value(const struct ktrace_body *body, struct expression *expression,
			     int node, struct ktrace_arg *arg)
{
	KTRACE_WALK(walk, &body->flow, true);
	const struct ktrace_edge *edge;
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_attr(&expression->list, expression->ops, &inner) ||
	    dwarf_getlocation(&inner, &ops, &count) || count != 1 || !is_register(ops) ||
	    !read_sum(body, ops, arg))
		return false;
	for (ktrace_walk_through(&walk, node); (edge = ktrace_walk_next(&walk));) {
		const struct ktrace_code_insn *insn;

		if (edge->from < 0)
			continue;
		insn = &body->flow.nodes.items[edge->from].insn;
		/* ftrace's hook keeps the arguments. */
		if (insn->writes & 1U << arg->index &&
		    insn->address != ktrace_notes_ftrace(body->flow.image, body->symbol))
			return false;
		ktrace_walk_through(&walk, edge->from);
	}
	return true;
}

static bool read_base(const struct ktrace_body *body, struct expression *expression, int node,
		      struct ktrace_arg *arg)
{
	const Dwarf_Op *op = expression->ops;

	if (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value)
		return read_entry_value(body, expression, node, arg);
	if (op->atom != DW_OP_fbreg)
		return read_sum(body, op, arg);
	arg->value = op->number;
	return read_frame_base(body, body->flow.nodes.items[node].insn.address, arg);
}

/* A site can have a constant, a register plus a number, or what is in memory there. */
static struct ktrace_arg translate(const struct ktrace_body *body, struct expression expression,
				   int node, Dwarf_Word size)
{
	const Dwarf_Op *op = expression.ops, *end = op + expression.count;
	bool computed = expression.count > 1 && end[-1].atom == DW_OP_stack_value;
	struct ktrace_arg arg = { KTRACE_ARG_REGISTER };

	if (computed && expression.count == 2 && read_constant(op, &arg))
		return arg;
	if (!expression.count || !read_base(body, &expression, node, &arg))
		return (struct ktrace_arg){};
	if (is_register(op))
		return expression.count == 1 ? arg : (struct ktrace_arg){};

	end -= computed;
	if (++op < end && op->atom == DW_OP_plus_uconst)
		arg.value += op++->number;
	if (computed && op == end)
		return arg;
	if (computed && (op->atom == DW_OP_deref || op->atom == DW_OP_deref_size)) {
		size = MIN(size, op->atom == DW_OP_deref ? sizeof(uint64_t) : op->number);
		op++;
	}
	arg.kind = KTRACE_ARG_MEMORY;
	arg.size = size;
	return op == end && size && powerof2(size) ? arg : (struct ktrace_arg){};
}

static struct expression choose_expression(const struct ktrace_calls *calls,
					   const struct ktrace_cut *cut, Dwarf_Die *parameter,
					   uint64_t address)
{
	struct expression late;

	if (!cut->after)
		return find_expression(parameter, address, cut->view);
	late = find_expression(parameter, address, AFTER_ALL_VIEWS);
	if (cut->view >= 0 && find_expression(parameter, address, cut->view).ops == late.ops)
		return late;
	if (calls->outline.count &&
	    !ktrace_outline_changes(&calls->outline, dwarf_diename(parameter) ?: "", cut->after))
		return late;
	return (struct expression){};
}

/*
 * When GCC makes a loop of recursion, it may go on describing a parameter by
 * the first call's value. That cannot be in a register which the loop changes.
 */
static bool is_renewed(const struct ktrace_flow *flow, int node, const struct ktrace_arg *arg)
{
	KTRACE_WALK(ahead, flow, false);
	KTRACE_WALK(behind, flow, true);
	const struct ktrace_edge *edge;

	ktrace_walk_flood(&ahead, node);
	for (ktrace_walk_through(&behind, node); (edge = ktrace_walk_next(&behind));) {
		const struct ktrace_code_insn *insn;

		if (!ktrace_walk_passed(&ahead, edge->from))
			continue;
		insn = &flow->nodes.items[edge->from].insn;
		if (insn->writes != KTRACE_ALL_REGISTERS && insn->writes & 1U << arg->index)
			return arg->kind == KTRACE_ARG_REGISTER;
		ktrace_walk_through(&behind, edge->from);
	}
	return false;
}

static struct ktrace_arg locate(const struct ktrace_calls *calls, const struct ktrace_cut *cut,
				Dwarf_Die *parameter, int node)
{
	const struct ktrace_arch_facts *arch = &ktrace_arches[calls->flow->image->arch];
	uint64_t address = calls->flow->nodes.items[node].insn.address;
	struct ktrace_arg arg = { KTRACE_ARG_CONSTANT };
	struct expression expression;
	Dwarf_Attribute value;
	Dwarf_Word size;
	Dwarf_Die type;

	if (!dwarf_formref_die(dwarf_attr_integrate(parameter, DW_AT_type, &value), &type) ||
	    dwarf_aggregate_size(&type, &size) || !size || size > sizeof(uint64_t))
		return (struct ktrace_arg){};
	/* Only DW_FORM_sdata has a sign. */
	if (dwarf_attr(parameter, DW_AT_const_value, &value))
		return dwarf_formudata(&value, (Dwarf_Word *)&arg.value) ? (struct ktrace_arg){}
									 : arg;

	expression = choose_expression(calls, cut, parameter, address);
	arg = translate(calls->body, expression, node, size);
	/* A home in the frame that has no list is not filled in until the prologue has run. */
	if (arg.kind == KTRACE_ARG_MEMORY && cut->role == KTRACE_ROLE_SYMBOL &&
	    (arg.index != arch->sp[0] || arg.value < arch->call_bytes || !calls->body->unit->gcc))
		return (struct ktrace_arg){};
	return arg;
}

/* GCC renames a function whose arguments it changes. Clang does not, if it is static. */
static bool follows_convention(const struct ktrace_body *body)
{
	return ktrace_name_keeps_arguments(body->symbol->name) &&
	       ktrace_die_number(&body->scopes.items[0].die, DW_AT_calling_convention) !=
		       DW_CC_nocall &&
	       (body->unit->gcc || ktrace_die_flag(&body->scopes.items[0].die, DW_AT_external) ||
		!ktrace_body_is_optimized(body));
}

void ktrace_args_locate(const struct ktrace_calls *calls, const struct ktrace_cut *cut, int node,
			struct ktrace_code_site *site)
{
	const struct ktrace_body *body = calls->body;
	struct ktrace_routine *function;

	if (cut->role == KTRACE_ROLE_SYMBOL) {
		if (ktrace_name_has_suffix(body->symbol->name))
			site->role = KTRACE_ROLE_CLONE;
		site->by_convention = follows_convention(body);
	}
	if (site->by_convention || cut->scope < 0)
		return;

	function = &body->origins.items[calls->origin];
	/* A copy may list its parameters in any order, and leave some out. */
	ktrace_die_for_each_child(declared, &function->die) {
		struct ktrace_arg *arg = &site->args[site->arg_count];

		if (dwarf_tag(&declared) != DW_TAG_formal_parameter ||
		    site->arg_count == KTRACE_MAX_ARGS)
			continue;
		ktrace_die_for_each_child(parameter, &body->scopes.items[cut->scope].die)
			if (dwarf_tag(&parameter) == DW_TAG_formal_parameter &&
			    ktrace_die_origin(&parameter).addr == declared.addr)
				*arg = locate(calls, cut, &parameter, node);
		if (cut->role == KTRACE_ROLE_RECURSION && !is_renewed(calls->flow, node, arg) &&
		    !ktrace_outline_passes_on(&calls->outline, function->name,
					      dwarf_diename(&declared) ?: "", site->arg_count))
			*arg = (struct ktrace_arg){};
		site->arg_count++;
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include <linux/glob.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "kmod/modules.h"
#include "kmod/probe.h"

static LIST_HEAD(modules);

struct ktrace_module *ktrace_module_find(const char *name)
{
	struct ktrace_module *entry;

	lockdep_assert_held(&ktrace_sites_lock);
	list_for_each_entry(entry, &modules, list)
		if (!strcmp(entry->module->name, name))
			return entry;
	return NULL;
}

/* Finds the next function that matches @pattern. *@cursor starts at zero. */
bool ktrace_module_next_function(const struct ktrace_module *module, const char *pattern,
				 unsigned int *cursor, struct ktrace_function *function)
{
	const struct mod_kallsyms *symbols = &module->module->core_kallsyms;

	/* The full table goes with the init code, which our notifier holds back. */
	if (module->has_init)
		symbols = rcu_dereference_protected(module->module->kallsyms,
						    lockdep_is_held(&ktrace_sites_lock));

	while (*cursor < symbols->num_symtab) {
		const Elf_Sym *symbol = &symbols->symtab[(*cursor)++];
		const char *name = symbols->strtab + symbol->st_name;

		if (ELF_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
			continue;
		/* The padding before a function has a symbol of its own. */
		if (!glob_match(pattern, name) || strstarts(name, "__pfx_") ||
		    strstarts(name, "__cfi_"))
			continue;
		*function = (struct ktrace_function){ name, symbol->st_value, symbol->st_size };
		return true;
	}
	return false;
}

/* Finds a tracepoint in any module, and takes a reference to that. */
struct tracepoint *ktrace_module_get_tracepoint(const char *name, struct module **owner)
{
	struct ktrace_module *entry;

	list_for_each_entry(entry, &modules, list) {
		struct module *module = entry->module;

		/* A module whose init fails is freed whatever its references. */
		for (unsigned int i = 0; !entry->has_init && i < module->num_tracepoints; i++) {
			struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

			if (strcmp(tracepoint->name, name) || !try_module_get(module))
				continue;
			*owner = module;
			return tracepoint;
		}
	}
	return NULL;
}

static void add_module(struct ktrace_module *entry, struct module *module, bool has_init)
{
	entry->module = module;
	entry->has_init = has_init;
	list_add(&entry->list, &modules);
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;
	struct ktrace_module *entry;

	mutex_lock(&ktrace_sites_lock);
	entry = ktrace_module_find(module->name);
	if (!entry && state != MODULE_STATE_GOING) {
		/* A module that went unseen would be a silent miss. */
		entry = kmalloc(sizeof(*entry), GFP_KERNEL | __GFP_NOFAIL);
		add_module(entry, module, state == MODULE_STATE_COMING);
		ktrace_probes_enter_module(entry);
	} else if (entry && state == MODULE_STATE_LIVE) {
		entry->has_init = false;
		ktrace_probes_leave_module(entry, true);
	} else if (entry && state == MODULE_STATE_GOING) {
		/* ftrace can only forget an address while it still knows it. */
		ktrace_probes_leave_module(entry, false);
		list_del(&entry->list);
		kfree(entry);
	}
	mutex_unlock(&ktrace_sites_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = {
	.notifier_call = on_module,
	.priority = -1, /* after kprobes has read a new module's blacklist */
};

/* The kernel's list of modules is not exported, but each has a kobject beside ours. */
static int add_loaded_modules(void)
{
	struct kset *kset = THIS_MODULE->mkobj.kobj.kset;
	struct kobject *kobject;
	int error = 0;

	spin_lock(&kset->list_lock);
	list_for_each_entry(kobject, &kset->list, entry) {
		struct module *module = container_of(kobject, struct module_kobject, kobj)->mod;
		struct ktrace_module *entry;

		/* The notifier will tell of one that is still coming. */
		if (!module || module->state != MODULE_STATE_LIVE || ktrace_module_find(module->name))
			continue;
		entry = kmalloc(sizeof(*entry), GFP_ATOMIC);
		if (!entry) {
			error = -ENOMEM;
			break;
		}
		add_module(entry, module, false);
	}
	spin_unlock(&kset->list_lock);
	return error;
}

int __init ktrace_modules_init(void)
{
	int error = register_module_notifier(&notifier);

	if (error)
		return error;
	mutex_lock(&ktrace_sites_lock);
	error = add_loaded_modules();
	mutex_unlock(&ktrace_sites_lock);
	if (error)
		ktrace_modules_exit();
	return error;
}

void ktrace_modules_exit(void)
{
	struct ktrace_module *entry, *next;

	unregister_module_notifier(&notifier);
	list_for_each_entry_safe(entry, next, &modules, list)
		kfree(entry);
}

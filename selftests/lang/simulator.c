// SPDX-License-Identifier: GPL-2.0-only
#include "lang/simulator.h"

#include <assert.h>
#include <glob.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "host.h"
#include "lang/faults.h"

#define HITS 3
#define LARGEST_MAP_WORDS (1 << 21)

struct simulation {
	struct ktrace_runtime runtime;
	struct ktrace_script script;
	struct ktrace_fault_list faults;
	struct bench *bench;
};

static void fill_memory(void)
{
	enum {
		TEXT = 0x100,
		HOSTILE = 0x300,
		WORDS = 0x400,
		STRINGS = 0x500
	};
	const struct {
		int number;
		unsigned short pair[2];
		char name[8];
		uint64_t self;
		unsigned int low : 3;
		int high : 7;
		uint64_t text, hostile, words;
	} sample = { -2,
		     { 0x0102, 0x0304 },
		     "one\0xyz",
		     HOST_MEMORY,
		     5,
		     -3,
		     HOST_MEMORY + TEXT,
		     HOST_MEMORY + HOSTILE,
		     HOST_MEMORY + WORDS };
	const uint64_t words[] = { HOST_MEMORY + STRINGS, HOST_MEMORY + STRINGS + 3, 0 };

	memcpy(host_memory, &sample, sizeof(sample));
	for (int i = 0; i < 300; i++)
		host_memory[TEXT + i] = 'a' + i % 26;
	memcpy(host_memory + HOSTILE, "\033[2J\"\n", sizeof("\033[2J\"\n"));
	memcpy(host_memory + WORDS, words, sizeof(words));
	memcpy(host_memory + STRINGS, "ls\0-l", sizeof("ls\0-l"));
}

static long read_task(const struct bench *bench, const struct ktrace_map *map, uint64_t *entry)
{
	bool is_set = false;

	entry[0] = 100 + KTRACE_CONTEXT_TID;
	for (u32 i = 0; i < map->value_words; i++)
		is_set |= (entry[1 + i] = bench->hit.task_words[map->first_word + i]) != 0;
	return is_set;
}

static long read_map(struct ktrace_runtime *runtime, uint32_t number, uint32_t flags,
		     uint64_t **entries)
{
	struct bench *bench = ((struct simulation *)runtime)->bench;
	const struct ktrace_map *map = bench->maps[number];

	*entries = ktrace_calloc(2 * map->entries + 2,
				 (1 + ktrace_map_entry_words(map)) * sizeof(u64));
	if (map->kind == KTRACE_MAP_TASK)
		return read_task(bench, map, *entries);
	return bench_read_map(bench, number, flags & KTRACE_MAP_CLEAR, *entries);
}

static const char *name_site(struct ktrace_runtime *runtime, uint64_t site, bool is_probe)
{
	return is_probe ? "kprobe:site" : "site";
}

static bool add_maps(struct simulation *simulation)
{
	u32 task_words = 0;

	ktrace_array_for_each(map, &simulation->script.maps) {
		struct ktrace_map_create shape = (*map)->shape;

		if ((uint64_t)shape.entries * (shape.key_words + shape.value_words) >
		    LARGEST_MAP_WORDS)
			return false;
		if (!shape.kind)
			continue;
		if (bench_add_map(simulation->bench, shape) != (int)shape.map)
			abort();
		simulation->bench->maps[shape.map]->first_word = task_words;
		task_words += shape.kind == KTRACE_MAP_TASK ? shape.value_words : 0;
	}
	return true;
}

static void fire(struct simulation *simulation, const struct ktrace_handler *handler)
{
	static const struct ktrace_task_name task = { 103, 104, .comm = "bench" };
	struct bench *bench = simulation->bench;
	const struct ktrace_draft *draft = &bench->machine->draft;

	if (bench_load(bench, handler->program.insns.items, handler->program.insns.count,
		       KTRACE_MAX_BUDGET))
		abort();
	if (bench_run(bench, false) == KTRACE_OUTCOME_END && draft->used) {
		assert(draft->used * sizeof(u64) <= handler->record_bytes);
		if (ktrace_runtime_take(&simulation->runtime,
					&(struct ktrace_event){ 0, KTRACE_FIRST_SITE, 0, &task,
								draft->words, draft->used }))
			abort();
	}
	ktrace_faults_add(&simulation->faults, handler, bench->program.faults);
}

static void fire_all(struct simulation *simulation, enum ktrace_occasion moment)
{
	ktrace_array_for_each(handler, &simulation->script.handlers)
		if ((*handler)->moment == moment &&
		    (moment == KTRACE_AT_END || !simulation->bench->hit.stopped))
			fire(simulation, *handler);
}

static void run(struct simulation *simulation)
{
	simulation->bench = bench_create(KTRACE_MAX_RECORD_BYTES / sizeof(u64));
	if (add_maps(simulation)) {
		fire_all(simulation, KTRACE_AT_BEGIN);
		for (int hit = 1; hit <= HITS; hit++) {
			simulation->bench->hit.args[0] = hit;
			simulation->bench->hit.args[1] = HOST_MEMORY;
			fire_all(simulation, KTRACE_AT_PROBE);
		}
		fire_all(simulation, KTRACE_AT_END);
		if (simulation->script.settings.prints_maps)
			ktrace_runtime_print_maps(&simulation->runtime);
		ktrace_runtime_flush(&simulation->runtime);
		ktrace_faults_tell(&simulation->faults, &simulation->script);
	}
	bench_free(simulation->bench);
}

/* The stream is replaced and not its descriptor, where a sanitizer's report goes. */
char *simulate(const char *text, size_t size, enum ktrace_notation notation, bool *has_compiled)
{
	static const struct ktrace_runtime_host host = { read_map, name_site };
	static char *const parameters[] = { "42", "word" };
	static struct ktrace_kernel kernel;
	struct simulation *simulation = ktrace_calloc(1, sizeof(*simulation));
	int fd = memfd_create("output", 0);
	FILE *real = stderr;
	char *output;

	fill_memory();
	stderr = fdopen(fd, "w");
	setbuf(stderr, NULL);
	simulation->script =
		(struct ktrace_script){ "t", &kernel, parameters, ARRAY_SIZE(parameters) };
	simulation->runtime =
		(struct ktrace_runtime){ &simulation->script, &host, notation, { fd } };
	*has_compiled = !ktrace_script_compile(&simulation->script, text, size);
	if (*has_compiled)
		run(simulation);
	else
		ktrace_script_explain(&simulation->script);
	ktrace_runtime_free(&simulation->runtime);
	ktrace_script_free(&simulation->script);
	free(simulation);

	size = lseek(fd, 0, SEEK_END);
	output = ktrace_calloc(size + 1, 1);
	if (pread(fd, output, size, 0) != (ssize_t)size)
		abort();
	fclose(stderr);
	stderr = real;
	return output;
}

static char *cut_at(char *text, const char *mark)
{
	char *found = strstr(text, mark);

	if (!found)
		return NULL;
	found[1] = '\0';
	return found + strlen(mark);
}

void cases_read(struct sample_cases *cases)
{
	glob_t files;

	if (glob("selftests/lang/*.cases", 0, NULL, &files))
		abort();
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *text, *next;

		if (ktrace_file_read(files.gl_pathv[i], &text))
			abort();
		for (text = cut_at(ktrace_arena_adopt(&cases->arena, text), "\n=== "); text;
		     text = next) {
			struct sample_case *sample = ktrace_array_add(&cases->all);

			next = cut_at(text, "\n=== ");
			sample->name = strsep(&text, "\n");
			sample->script = text;
			sample->expected = cut_at(text, "\n---\n");
		}
	}
	globfree(&files);
}

void cases_free(struct sample_cases *cases)
{
	free(cases->all.items);
	ktrace_arena_free(&cases->arena);
}

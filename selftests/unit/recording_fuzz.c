// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kept recordings, changed at random and given sound checks again, under the
 * sanitizers: each is printed or refused. The arguments are a seed and a count.
 */
#include <getopt.h>
#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "recording/format.h"
#include "unit.h"

#define SEEDS "selftests/recordings/*/*.ktrace"

struct part {
	char kind[4];
	const char *body;
	size_t size;
};

typedef KTRACE_ARRAY(struct part) parts_t;

static unsigned long seed = 1, rounds = 3000;

#define PICK(array) ((array)[random() % ARRAY_SIZE(array)])

static void split(parts_t *parts, const char *path)
{
	FILE *file = fopen(path, "re");
	struct stat status;
	const char *bytes;

	assert_non_null(file);
	assert_int_equal(fstat(fileno(file), &status), 0);
	bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fileno(file), 0);
	for (off_t at = sizeof(struct ktrace_file_header); at < status.st_size;) {
		struct part *part = ktrace_array_add(parts);
		struct ktrace_block block;

		memcpy(&block, bytes + at, sizeof(block));
		memcpy(part->kind, block.kind, sizeof(block.kind));
		part->body = bytes + at + sizeof(block);
		part->size = block.size;
		at += (off_t)(sizeof(block) + block.size);
	}
	fclose(file);
}

static uint64_t odd_number(uint64_t usual)
{
	static const uint64_t edges[] = {
		0,	    1,	     7,		13,	    16,	       255,    512,	  4096,
		UINT16_MAX, 1 << 20, INT32_MAX, UINT32_MAX, INT64_MAX, -22ULL, UINT64_MAX
	};

	switch (random() % 4) {
	case 0:
		return usual ^ 1ULL << random() % 64;
	case 1:
		return usual + random() % 17 - 8;
	case 2:
		return random() % 128;
	default:
		return PICK(edges) + random() % 3 - 1;
	}
}

/* Replaces a value, or a letter of a key, so that the text mostly stays JSON. */
static void change_object(struct ktrace_text *body, const struct part *part)
{
	static const char *const values[] = { "true",
					      "null",
					      "\"\"",
					      "[]",
					      "{}",
					      "[{}]",
					      "-1",
					      "\"entry\"",
					      "\"return\"",
					      "\"syscall\"",
					      "\"task\"",
					      "\"exit\"",
					      "\"whole\"",
					      "\"none\"",
					      "\"signed\"",
					      "\"tracepoint\"",
					      "\"user-return\"",
					      "\"exec\"",
					      "1,\"graph\":true",
					      "1,\"stack\":true",
					      "1,\"paired\":true",
					      "1,\"i386\":true",
					      "1,\"numbered\":true",
					      "1,\"errors\":true" };
	const char *end = part->body + part->size, *at = part->body + random() % part->size;
	const char *value = memchr(at, ':', end - at);

	if (!value || random() % 4 == 0) {
		ktrace_text_add(body, part->body, part->size);
		body->start[at - part->body] = (char)random();
		return;
	}
	ktrace_text_add(body, part->body, ++value - part->body);
	if (random() % 3)
		ktrace_text_unsigned(body, odd_number(strtoull(value, NULL, 10)));
	else
		ktrace_text_string(body, PICK(values));
	while (value < end && *value != ',' && *value != '}')
		value++;
	ktrace_text_add(body, value, end - value);
}

/* Items are mostly left whole, so that the changes get as far as the decoders. */
static void change_events(struct ktrace_text *body, const struct part *part)
{
	long rarity = 1L << random() % 9;
	uint32_t last_site = 0;

	ktrace_text_add(body, part->body, part->size);
	for (char *at = body->start; at < body->at;) {
		struct ktrace_item *item = (void *)at;
		uint32_t site = item->site % (1 << KTRACE_SHORT_SITE_BITS);
		bool is_short = item->site & KTRACE_ITEM_SHORT;
		uint32_t *halves = (void *)(at + (is_short ? KTRACE_SHORT_BYTES : sizeof(*item)));
		size_t count = 2 * (size_t)(is_short ? item->site >> KTRACE_SHORT_SITE_BITS &
							       KTRACE_SHORT_WORDS
						     : item->word_count);

		at = (char *)(halves + count);
		for (size_t i = 0; i < count; i++) {
			/* The size of a field stands before its flags, which are few. */
			bool may_be_size = i % 2 == 0 && halves[i] && halves[i] < 4 * count &&
					   halves[i + 1] < 64;

			if (random() % (may_be_size ? 64 * rarity : 2 * rarity) == 0)
				halves[i] = odd_number(halves[i]);
		}
		if (random() % (16 * rarity) == 0)
			item->site += last_site - site;
		if (random() % (64 * rarity) == 0)
			((uint32_t *)item)[random() % (is_short ? 2 : 4)] = odd_number(item->site);
		last_site = site;
	}
}

static void write_changed(int fd, const parts_t *parts)
{
	static const struct ktrace_file_header header = { KTRACE_FILE_MAGIC, KTRACE_FILE_VERSION };
	bool changes_events = random() % 2;
	struct ktrace_text file = {}, body = {};

	ktrace_text_add(&file, &header, sizeof(header));
	ktrace_array_for_each(part, parts) {
		bool has_events = !memcmp(part->kind, KTRACE_BLOCK_EVENTS, sizeof(part->kind));
		long luck = random() % (long)(8 * parts->count);

		body.at = body.start;
		if (has_events && changes_events)
			change_events(&body, part);
		else if (!has_events && !changes_events && luck < 12)
			change_object(&body, part);
		else
			ktrace_text_add(&body, part->body, part->size);
		/* A block can be missing, or stand twice. */
		for (int copies = luck == 12 ? 0 : luck == 13 ? 2 : 1; copies--;)
			ktrace_block_add(&file, part->kind, body.start, ktrace_text_length(&body));
	}
	assert_int_equal(ftruncate(fd, 0), 0);
	assert_int_equal(pwrite(fd, file.start, ktrace_text_length(&file), 0),
			 ktrace_text_length(&file));
	ktrace_text_free(&file);
	ktrace_text_free(&body);
}

static int report(char *path)
{
	static char *const forms[] = { "text",	"text",	  "json",     "strace",
				       "graph", "folded", "perfetto", "html" };
	static char *const filters[] = { "--errors", "--depth=2", "--min-duration=20us",
					 "--from=+20ms", "--probe=*e*" };
	char *argv[] = { "report", "-o/dev/null", "-f", PICK(forms), path, PICK(filters), NULL };
	int argc = (int)ARRAY_SIZE(argv) - 1 - (random() % 4 != 0);

	argv[argc] = NULL;
	optind = 0;
	return ktrace_report_main(argc, argv);
}

static void changed_recordings_are_printed_or_refused(void **state)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	char *path = ktrace_format("/proc/self/fd/%d", fd);
	FILE *messages = stderr;
	size_t printed = 0;
	glob_t seeds;

	assert_int_equal(glob(SEEDS, 0, NULL, &seeds), 0);
	srandom(seed);
	/* The sanitizers write to the descriptor, which stays. */
	stderr = fopen("/dev/null", "we");
	for (size_t i = 0; i < seeds.gl_pathc; i++) {
		parts_t parts = {};

		split(&parts, seeds.gl_pathv[i]);
		for (size_t round = i; round < rounds; round += seeds.gl_pathc) {
			int status;

			write_changed(fd, &parts);
			alarm(60);
			status = report(path);
			assert_true(status == 0 || status == KTRACE_EXIT_ERROR);
			printed += !status;
		}
		free(parts.items);
	}
	fclose(stderr);
	stderr = messages;
	assert_in_range(printed, rounds / 10, rounds * 9 / 10);
	globfree(&seeds);
	free(path);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(changed_recordings_are_printed_or_refused),
	};

	if (argc > 1)
		seed = strtoul(argv[1], NULL, 10);
	if (argc > 2)
		rounds = strtoul(argv[2], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}

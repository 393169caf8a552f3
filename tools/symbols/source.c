// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/source.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/cache.h"
#include "symbols/sorted.h"

#define MAX_SOURCE_BYTES (64 << 20)

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

bool ktrace_token_is(const struct ktrace_token *token, const char *text)
{
	return !strncmp(token->text, text, token->length) && !text[token->length];
}

bool ktrace_token_is_word(const struct ktrace_token *token)
{
	return is_word(token->text[0]);
}

/* Stops at @end or at a line's end, unless a backslash hides it. */
static const char *skip_to(const char *at, char end)
{
	while (*at && *at != end && *at != '\n')
		at += at[0] == '\\' && at[1] ? 2 : 1;
	return at;
}

static const char *token_end(const char *at)
{
	const char *end;

	if (!strncmp(at, "/*", 2))
		return (end = strstr(at + 2, "*/")) ? end + 2 : at + strlen(at);
	if (!strncmp(at, "//", 2))
		return skip_to(at, '\n');
	if (*at == '"' || *at == '\'') {
		end = skip_to(at + 1, *at);
		return end + (*end == *at);
	}
	if (is_word(*at)) {
		while (is_word(*at))
			at++;
		return at;
	}
	if (at[0] == '\\' && at[1] == '\n')
		return at + 2;
	if (!strncmp(at, "->", 2))
		return at + 2;
	end = at + 1 + (strchr("+-&|<>:", *at) && at[1] == *at);
	return end + (strchr("+-*/%&|^<>=!", *at) && *end == '=');
}

static void read_tokens(struct ktrace_source *source)
{
	const char *line_start = source->text;
	bool directive = false;
	unsigned int line = 1;

	for (const char *at = source->text, *end; *at;) {
		bool comment = at[0] == '/' && (at[1] == '*' || at[1] == '/');

		end = token_end(at);
		directive = *at == '#' || (directive && *at != '\n');
		if (!directive && !comment && !isspace((unsigned char)*at) && *at != '\\')
			*ktrace_array_add(&source->tokens) =
				(struct ktrace_token){ KTRACE_POSITION(line, at - line_start + 1),
						       at, end - at };
		while (at < end)
			if (*at++ == '\n') {
				line++;
				line_start = at;
			}
	}
}

/* Debug info can name anything, such as a device or a pipe. */
static char *locate_in(const char *folder, const char *file)
{
	char *path = ktrace_format("%s/%s", folder, file);
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size &&
	    status.st_size <= MAX_SOURCE_BYTES && !access(path, R_OK))
		return path;
	free(path);
	return NULL;
}

/* The tree may have been built anywhere, so try each tail of the path under the root. */
static char *locate(const char *root, const char *path)
{
	char *found = NULL;

	for (const char *tail = path; root && *tail && !found; tail = strchrnul(tail + 1, '/'))
		found = locate_in(root, tail);
	return found ?: locate_in(path[0] == '/' ? "" : ".", path);
}

uint64_t ktrace_source_stamp(const struct ktrace_sources *sources, const char *path)
{
	char *found = locate(sources->root, path);
	uint64_t stamp = found ? ktrace_cache_stamp(found) : 0;

	free(found);
	return stamp;
}

/* Takes @path. */
static struct ktrace_source *read_source(const char *root, char *path)
{
	struct ktrace_source *source = ktrace_calloc(1, sizeof(*source));
	char *found = locate(root, path);

	source->path = path;
	source->stamp = found ? ktrace_cache_stamp(found) : 0;
	if (found && !ktrace_file_read(found, &source->text))
		read_tokens(source);
	free(found);
	return source;
}

const struct ktrace_source *ktrace_source_find(struct ktrace_sources *sources, const char *folder,
					       const char *file)
{
	char *path = file[0] == '/' ? ktrace_strdup(file)
				    : ktrace_format("%s/%s", *folder ? folder : ".", file);
	uint32_t *number = ktrace_table_at(&sources->numbers, path);
	const struct ktrace_source *source;

	if (*number) {
		free(path);
	} else {
		*ktrace_array_add(&sources->files) = read_source(sources->root, path);
		*number = sources->files.count;
	}
	source = sources->files.items[*number - 1];
	return source->text ? source : NULL;
}

void ktrace_sources_free(struct ktrace_sources *sources)
{
	ktrace_array_for_each(source, &sources->files) {
		free((*source)->tokens.items);
		free((*source)->text);
		free((*source)->path);
		free(*source);
	}
	free(sources->files.items);
	ktrace_table_free(&sources->numbers);
	*sources = (struct ktrace_sources){ sources->root };
}

char *ktrace_source_line(const struct ktrace_source *source, unsigned int line)
{
	size_t rank = ktrace_array_rank(&source->tokens, KTRACE_POSITION(line, 0));
	const char *text;

	if (rank == source->tokens.count ||
	    KTRACE_LINE(source->tokens.items[rank].position) != line)
		return NULL;
	text = source->tokens.items[rank].text;
	return ktrace_format("%.*s", (int)strcspn(text, "\r\n"), text);
}

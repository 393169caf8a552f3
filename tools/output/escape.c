// SPDX-License-Identifier: GPL-2.0-only
#include "output/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* Returns the length of the UTF-8 character at @bytes, or 0 if there is none. */
static size_t decode(const unsigned char *bytes, size_t left, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > left)
		return 0;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static char *put_code(char *out, char letter, uint32_t code, int digits)
{
	*out++ = '\\';
	*out++ = letter;
	while (digits--)
		*out++ = "0123456789abcdef"[code >> 4 * digits & 0xf];
	return out;
}

char *ktrace_escape(char *out, const char *text, size_t length, enum ktrace_escape style)
{
	const unsigned char *bytes = (const unsigned char *)text, *end = bytes + length;
	bool json = style == KTRACE_ESCAPE_JSON;

	while (bytes < end) {
		uint32_t code;
		size_t size = decode(bytes, end - bytes, &code);

		if (!size)
			code = *bytes;
		if (code == '\\' || (code == '"' && json))
			out = put_code(out, code, 0, 0);
		else if (size && !is_control(code))
			out = mempcpy(out, bytes, size);
		else if (code == '\n' || code == '\t')
			out = put_code(out, code == '\n' ? 'n' : 't', 0, 0);
		else if (json || size > 1)
			out = put_code(out, 'u', code, 4);
		else
			out = put_code(out, 'x', code, 2);
		bytes += size ?: 1;
	}
	return out;
}

char *ktrace_escaped(const char *text, enum ktrace_escape style)
{
	size_t length = strlen(text);
	char *escaped = ktrace_calloc(KTRACE_ESCAPED_BYTES(length) + 1, 1);

	ktrace_escape(escaped, text, length, style);
	return escaped;
}

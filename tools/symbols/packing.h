/* SPDX-License-Identifier: GPL-2.0-only */
/* A survey as the end of a list in an index. Addresses count from @text. */
#ifndef KTRACE_SYMBOLS_PACKING_H
#define KTRACE_SYMBOLS_PACKING_H

#include "symbols/index.h"
#include "symbols/survey.h"

/* These leave out its name and its folder. Unpacked strings last as long as the index. */
void ktrace_survey_pack(struct ktrace_index_builder *builder, const struct ktrace_survey *survey,
			uint64_t text);
void ktrace_survey_unpack(struct ktrace_index_cursor *list, struct ktrace_survey *survey,
			  uint64_t text);

#endif

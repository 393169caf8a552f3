/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KTRACE_LISTING_H
#define KTRACE_LISTING_H

void ktrace_listing_init(void);
void ktrace_listing_exit(void);

#endif

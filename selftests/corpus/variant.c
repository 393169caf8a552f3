// SPDX-License-Identifier: GPL-2.0-only
/* The module without the shapes. `build` links in those of each compiler and level. */
#pragma weak corpus_run

#include "module.c"

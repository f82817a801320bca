/* Where the things in a code object or cubin begin and end, also those that have no symbol. */
#pragma once

#include "kernel/image.h"

/* The symbol around `place`, or else one without a name that begins there. `is_cut` tells
 * whether that may go on further. */
CkElfSymbol ck_extent_at(CkImage *image, CkPlace place, bool *is_cut);

/* Whether it is data without a symbol, which may have begun before `place`. */
bool ck_extent_is_guessed(const CkImage *image, CkPlace place);

/* Whether a function, a variable or a text seems to begin at `place`. */
bool ck_extent_starts_at(CkImage *image, CkPlace place);

/* Of CkElfSymbol: all variables, and the data between them, cut wherever something points. */
GArray *ck_extents_of_data(CkImage *image);
/* Those within `length` bytes from `place`, less the string literals, in any order. */
GArray *ck_extents_of_tables(CkImage *image, CkPlace place, uint64_t length);

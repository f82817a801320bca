/* Reads a file in chunks, whether it is plain or gzipped; its content decides, not its name.
 * Errors name the file. Different inputs may be read by different threads at once. */
#pragma once

#include "base/file.h"

/* A gzipped file may expand to this many times its size, and any to the allowance. Real counters
 * and traces expand less than 100 times. Gzip from a pipe counts as a file of the allowance. */
#define CK_INPUT_MAX_EXPANSION 500
#define CK_INPUT_ALLOWANCE (128 * CK_MIB)

/* The path of the file `name` in `dir`, else of its gzipped form, else NULL. The caller's. */
char *ck_input_find(const char *dir, const char *name);

/* Hands over each chunk of a file or pipe, and is false as soon as `on_chunk` is. A missing file
 * gives CK_ERROR_NOT_FOUND; damaged gzip, CK_ERROR_FORMAT; too much expansion, CK_ERROR_LIMIT. */
typedef bool (*CkChunkFunc)(const char *bytes, size_t length, void *data, GError **error);
bool ck_input_each_chunk(const char *path, CkChunkFunc on_chunk, void *data, GError **error);

/* Finds the logic files that the inputs of a merge stand for. */
#pragma once

#include "tune/logic/logic.h"

/* Where, in its output folder, Tensile leaves logic files. */
#define CK_TUNE_LOGIC_DIR "3_LibraryLogic"

typedef struct {
    char *path;
    char *name;          /* its place in the output, such as "Equality/x.yaml" */
    GBytes *text;        /* NULL until it is read */
    CkLogic *logic;      /* parsed from `text` ahead of its turn, or NULL */
    GHashTable *library; /* the names of all files in its library folder; NULL when it has none */
    guint files;         /* that it was made from */
    guint source;        /* which of the merge's inputs it is from, counted from 1; else 0 */
    bool is_partial;     /* one of several results of a tuning */
    bool is_base;        /* else it is a tuned file */
    bool is_alone;  /* of the merge's only input, and no partial result: it may be a library's */
    bool is_output; /* it is the very file that its result goes to */
} CkMergeInput;

bool ck_is_yaml_name(const char *name);
/* Whether the output of a merge is one file, not a folder. */
bool ck_merge_is_one_file(const char *output);
/* Where the result called `name` goes. The caller frees it. */
char *ck_merge_output_path(const char *output, const char *name);
/* A logic file's bytes, or NULL. */
GBytes *ck_merge_read(const char *path, GError **error);

/* An array that owns its CkMergeInput. */
GPtrArray *ck_merge_inputs_new(void);
CkMergeInput *ck_merge_inputs_add_file(GPtrArray *inputs, const char *path);
/* Reads `text` if need be. The caller frees the result. */
CkLogic *ck_merge_input_parse(CkMergeInput *input, GError **error);
/* Adds a file, or the files of a folder in sorted order. That search leaves out `output`. */
bool ck_merge_inputs_add(GPtrArray *inputs, const char *path, const char *output, GError **error);

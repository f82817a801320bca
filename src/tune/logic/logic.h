/* A library logic file, in its list form or one of its mapping forms: checked, and written back
 * with other solutions and rows. */
#pragma once

#include "format/yaml.h"

typedef enum {
    CK_LOGIC_TABLE,  /* rows of a table pick the solutions */
    CK_LOGIC_FREE,   /* no table is needed: every solution counts */
    CK_LOGIC_OPAQUE, /* something else picks them, such as decision trees */
} CkLogicKind;

typedef struct {
    const CkYaml *size; /* a list */
    const CkYaml *speed;
    guint solution; /* a position among the solutions */
} CkLogicRow;

/* Nodes other than the first three may be NULL. */
typedef struct {
    CkYamlDoc *doc;
    const CkYaml *problem_type;
    const CkYaml *solutions;
    const CkYaml *default_solution; /* values that the solutions leave out */
    const CkYaml *range_rules;
    const CkYaml *tile_indices;

    CkLogicKind kind;
    /* Mappings of what the file is for. `library` lacks what the file does not state. */
    const CkYaml *hardware;
    const CkYaml *library;
    GArray *rows;   /* of CkLogicRow */
    GArray *pinned; /* of guint: solutions that range rules and tile selection refer to */
} CkLogic;

/* Takes `doc`, also when it fails. */
CkLogic *ck_logic_new(CkYamlDoc *doc, GError **error);
CkLogic *ck_logic_load(const char *path, GError **error);
CkLogic *ck_logic_parse(GBytes *text, const char *name, GError **error);
void ck_logic_free(CkLogic *logic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkLogic, ck_logic_free)

/* Whether long sizes end in leading dimensions. */
bool ck_logic_is_trimmable(const CkLogic *logic);
/* Whether a second row for a size is of no use: a look-up in such a library does not go by speed.
 */
bool ck_logic_has_one_row_per_size(const CkLogic *logic);

/* The file's root, with CUCount or IsAPU stated. */
const CkYaml *ck_logic_with_hardware(const CkLogic *logic, const char *key, int64_t value);

/* A solution with all its values, and its problem type stated as `target` states it. */
const CkYaml *ck_logic_solution(const CkLogic *logic, guint position, const CkLogic *target);

/* The file's root with these solutions (of const CkYaml) and rows. `new_positions` says where each
 * of its own solutions went. */
const CkYaml *ck_logic_rebuild(const CkLogic *logic, const GPtrArray *solutions, const GArray *rows,
                               const guint *new_positions);

/* What a logic file is for, which decides what it can be merged with. */
#pragma once

#include "tune/logic/logic.h"

/* Outlives the file that it describes. */
typedef struct {
    CkYamlDoc *doc; /* named as the file is */
    CkLogicKind kind;
    const CkYaml *hardware;
    const CkYaml *problem_type;
    const CkYaml *library;
} CkLogicHeader;

CkLogicHeader *ck_logic_header_new(const CkLogic *logic);
void ck_logic_header_free(CkLogicHeader *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkLogicHeader, ck_logic_header_free)

/* Adds what only `logic` states: an old file may lack keys on which two newer ones disagree. */
void ck_logic_header_learn(CkLogicHeader *header, const CkLogic *logic);

/* "TransposeB (false, true)": the first thing that keeps the two apart, or NULL. */
char *ck_logic_header_difference(const CkLogicHeader *header, const CkLogic *logic);
bool ck_logic_header_fits(const CkLogicHeader *header, const CkLogic *logic);
/* Whether they state the same of their library. To fit, it is enough that one states nothing. */
bool ck_logic_header_has_library(const CkLogicHeader *header, const CkLogic *logic);
/* Whether the problem types agree on every key that both have. */
bool ck_logic_header_has_problem_type(const CkLogicHeader *header, const CkLogic *logic);

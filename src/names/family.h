/* Shortens the instances of one template together, to what tells them apart. */
#pragma once

#include "names/parse.h"

/* A name up to this long is never shortened. */
#define CK_NAME_COMFORTABLE_LENGTH 72
/* An argument up to this long, such as "Sequence<4, 64, 1>", is shown whole or not at all. */
#define CK_NAME_SMALL_ARGUMENT_LENGTH 24
/* With so few arguments a kernel is a mere wrapper, and they say what it does. */
#define CK_NAME_FEW_ARGUMENTS 4

/* A generated name, such as Tensile's "Cijk_Ailk_MT256x224_...", as a tree: its first word, with
 * the others as arguments. */
CkNameNode *ck_name_family_parse_words(CkNameForest *forest, const char *name);

/* `trees` (of CkNameNode) share their head. Marks the first arguments that tell them apart. */
void ck_name_family_mark(const GPtrArray *trees);

/* A long head that every instance shares says little after its first word. */
void ck_name_family_write_head(const CkNameNode *node, bool whole, GString *out);

/* Each writes a tree with "…" in place of what is neither marked nor needed to recognise it. */
void ck_name_family_write(const CkNameNode *tree, GString *out);
void ck_name_family_write_words(const CkNameNode *tree, GString *out);

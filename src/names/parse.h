/* A demangled C++ name as a tree of template arguments, less what a reader can do without:
 * namespaces, casts, parameter lists and the suffixes of numbers. Any text gives some tree. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Arguments nested deeper are left out. */
#define CK_NAME_TREE_MAX_DEPTH 64

typedef struct CkNameNode CkNameNode;
struct CkNameNode {
    const char *head; /* what stands before the arguments */
    const char *tail; /* and after them, as "::type" */
    CkNameNode *arguments;
    CkNameNode *next;
    unsigned length; /* when written in full */

    /* Among the instances of one template: */
    bool differs; /* its head or tail sets it apart */
    bool marked;  /* it differs, or something within it does */
};

/* Owns trees, which all end with it. */
typedef struct CkNameForest CkNameForest;

CkNameForest *ck_name_forest_new(void);
void ck_name_forest_free(CkNameForest *forest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkNameForest, ck_name_forest_free)

CkNameNode *ck_name_forest_parse(CkNameForest *forest, const char *name);
CkNameNode *ck_name_forest_leaf(CkNameForest *forest, const char *head);

unsigned ck_name_node_count_arguments(const CkNameNode *node);
void ck_name_node_write(const CkNameNode *node, GString *out);

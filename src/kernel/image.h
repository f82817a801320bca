/* The symbols, relocations and functions of one code object or cubin, by their places. */
#pragma once

#include "format/elf_file.h"
#include "kernel/kernel.h"
#include "kernel/sum.h"

/* Reading an image may visit this many times its size. Real ones visit little more than once. */
#define CK_IMAGE_MAX_EFFORT 64

/* After the name of an AMD kernel, for the symbol of its descriptor. */
#define CK_DESCRIPTOR_SUFFIX ".kd"

#define CK_NAMELESS_DATA "constant"

typedef struct {
    guint section; /* 0 for nowhere */
    uint64_t offset;
} CkPlace;

/* An instruction that holds an address. */
typedef struct {
    uint64_t offset;  /* in its function */
    const char *name; /* of what is there; NULL for a place in the same function */
    uint64_t within;  /* how far into that */
} CkReference;

/* What code may use besides what it refers to. Each includes those before it. */
typedef enum {
    CK_REACH_KNOWN,
    CK_REACH_STRAY_DATA, /* initial values that nothing points to */
    CK_REACH_ANY_DATA,
    CK_REACH_ANY_FUNCTION, /* that something points to */
    CK_REACH_COUNT,
} CkReach;

typedef struct {
    const char *name; /* NULL in a stripped file */
    CkPlace place;
    CkBytes code;

    /* Filled in by the vendor's reader: */
    GPtrArray *callees; /* of CkFunction, in the order of mention, with repeats */
    GArray *references; /* of CkReference, in order */
    bool calls_unknown; /* through a pointer, or into another file */
    bool may_use_stack;
    bool may_write_agprs;

    CkSum sum; /* for kernel/hash.h from here on */
    CkReach reach;
    bool needs_other_file;
    bool is_read;
    guint visit;
    guint rank;
} CkFunction;

CkFunction *ck_function_new(const char *name, CkPlace place, CkBytes code);
void ck_function_free(CkFunction *function);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkFunction, ck_function_free)

typedef struct {
    CkPlace place;
    CkElfRelocation relocation;
} CkPlacedRelocation;

typedef struct {
    CkPlace place;
    const CkElfSymbol *symbol;
} CkPlacedSymbol;

typedef struct CkImage CkImage;

/* Fills in `function`, and feeds `sum` its code without addresses. */
typedef void (*CkFunctionReader)(CkImage *image, CkFunction *function, CkSum *sum);

struct CkImage {
    const CkElf *elf;
    GArray *symbols; /* of CkElfSymbol, by their index in the file */
    /* Of CkPlace: where code or data points. The vendor's reader adds what no relocation tells. */
    GArray *starts;
    GArray *links;    /* by place: the addresses or calls that it has found */
    GArray *by_place; /* of CkPlacedSymbol: functions and data */

    CkFunctionReader read_function; /* for kernel/hash.h from here on */
    GArray *relocations;            /* of CkPlacedRelocation, by place */
    GHashTable *by_name;
    GHashTable *sections_by_name;
    GHashTable *functions;
    GHashTable *values;
    struct {
        bool is_known;
        CkSum sum;
    } reaches[CK_REACH_COUNT];
    guint visits;
    int64_t effort_left;
};

/* Borrows `elf`. Once the vendor's reader has mended `symbols` and added its `starts`, it calls
 * ck_image_sort. */
CkImage *ck_image_new(const CkElf *elf, CkFunctionReader read_function);
void ck_image_sort(CkImage *image);
void ck_image_free(CkImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkImage, ck_image_free)

int ck_place_compare(const void *left, const void *right);
/* The index of the first item at or after `place`, among sorted items that start with a CkPlace. */
guint ck_places_search(const GArray *items, CkPlace place);

const CkElfSection *ck_image_section(const CkImage *image, guint index);
/* 0 when there is none. */
guint ck_image_section_index(const CkImage *image, const char *name);
/* Each gives NULL when there is none. */
const CkElfSection *ck_image_section_named(const CkImage *image, const char *prefix,
                                           const char *name);
const CkElfSymbol *ck_image_symbol(const CkImage *image, const char *name);
const CkElfSymbol *ck_image_symbol_around(const CkImage *image, CkPlace place);

/* Empty when they are not in the file. */
CkBytes ck_image_contents(const CkImage *image, const CkElfSymbol *extent);

/* The function that `symbol` names, or NULL. The image owns it. */
CkFunction *ck_image_function(CkImage *image, const CkElfSymbol *symbol);

/* Where it points, less the addend if it has a symbol of its own. Nowhere for what the file lacks.
 */
CkPlace ck_image_target_of(const CkImage *image, const CkElfRelocation *relocation);
/* What will be filled in at exactly `place`, and its name; or NULL. */
const CkElfRelocation *ck_image_relocation_at(const CkImage *image, CkPlace place);
const char *ck_image_relocated_name(const CkImage *image, CkPlace place);

/* Counts visited bytes against the limit. False once it is reached. */
bool ck_image_spend(CkImage *image, uint64_t bytes);
bool ck_image_check_effort(const CkImage *image, GError **error);

/* The functions of one code object or cubin, and what they refer to. A kernel's hash is made of
 * these, with each address replaced by what is there, so that it does not depend on the layout. */
#pragma once

#include "format/elf_file.h"
#include "kernel/kernel.h"
#include "kernel/sum.h"

/* Reading an image may visit this many times its size. Real ones visit little more than once. */
#define CK_IMAGE_MAX_EFFORT 64

/* After the name of an AMD kernel, for the symbol of its descriptor. */
#define CK_DESCRIPTOR_SUFFIX ".kd"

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

    CkSum sum; /* private from here on */
    CkReach reach;
    bool needs_other_file;
    bool is_read;
    guint visit;
    guint rank;
} CkFunction;

typedef struct CkImage CkImage;

/* Fills in `function`, and feeds `sum` its code without addresses. */
typedef void (*CkFunctionReader)(CkImage *image, CkFunction *function, CkSum *sum);

struct CkImage {
    const CkElf *elf;
    GArray *symbols; /* of CkElfSymbol, by their index in the file */
    /* Of CkPlace: where code or data points. The vendor's reader adds what no relocation tells. */
    GArray *starts;
    GArray *links;    /* by place: the addresses or calls that it has found */
    GArray *by_place; /* the symbols of functions and data, each after its CkPlace */

    CkFunctionReader read_function; /* private from here on */
    GArray *relocations;            /* by place */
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

/* The function that `symbol` names, or NULL. The image owns it. */
CkFunction *ck_image_function(CkImage *image, const CkElfSymbol *symbol);

/* Feeds `sum` what is at `place`, which `function` refers to, and gives a name for it. A function
 * that is there, or that the data there points to, becomes a callee. */
CkReference ck_image_describe(CkImage *image, CkFunction *function, CkPlace place, CkSum *sum);
/* Does that for what the linker or loader will fill in within `length` bytes from `place`. */
void ck_image_describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum);
/* Does that for the variables with an initial value that start there, in whatever order. It is for
 * code that may read any of them. */
void ck_image_describe_initialised(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum);
/* Has the hash cover all within `reach` too. */
void ck_function_may_reach(CkFunction *function, CkReach reach);
/* Whether NVIDIA's driver supplies it. */
bool ck_is_system_function(const char *name);

/* What will be filled in at exactly `place`, and its name; or NULL. */
const CkElfRelocation *ck_image_relocation_at(const CkImage *image, CkPlace place);
const char *ck_image_relocated_name(const CkImage *image, CkPlace place);

/* Counts visited bytes against the limit. False once it is reached. */
bool ck_image_spend(CkImage *image, uint64_t bytes);
bool ck_image_check_effort(const CkImage *image, GError **error);

/* The kernel, and then all that it can call, of borrowed CkFunction. NULL when it has no code. */
GPtrArray *ck_image_functions_of(CkImage *image, const char *kernel);
/* Sets the kernel's hash and size from the latest such list. `settings` count as code. */
void ck_image_hash(CkImage *image, const GPtrArray *functions, CkSum settings, CkKernel *kernel);

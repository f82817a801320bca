#include "kernel/hash.h"

#include "kernel/extent.h"
#include "names/demangle.h"

#include <inttypes.h>

#define NAMELESS_FUNCTION "function"

typedef struct {
    CkPlace place;
    uint64_t size;
    CkSum sum;
    bool is_zero;
} Value;

/* Compilers set apart what is private to a source file by a hash of its path or its options: clang
 * after a dot, and nvcc as a namespace or a prefix. Its "$str$1" is only numbered. */
static void sum_name(CkSum *sum, const char *name)
{
    g_autofree char *bare = g_strndup(name, strcspn(name, ".$"));
    const char *kept = ck_name_without_module(bare);
    const char *end = kept + strlen(kept);
    for (const char *at = kept; at < end;) {
        char *word = (char *)at + 1;
        const guint64 length = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, &word, 10) : 0;
        const char *next = word + MIN(length, (size_t)(end - word));
        if (length &&
            (g_str_has_prefix(word, "_INTERNAL_") || g_str_has_prefix(word, "_GLOBAL__N_"))) {
            ck_sum_bytes(sum, (CkBytes){(const uint8_t *)kept, (size_t)(at - kept)});
            kept = next;
        }
        at = next;
    }
    ck_sum_bytes(sum, (CkBytes){(const uint8_t *)kept, (size_t)(end - kept)});
}

static bool names_source_file(CkBytes text)
{
    static const char *const extensions[] = {".c",   ".cc",  ".cpp", ".cxx", ".cu",  ".cuh",
                                             ".hip", ".h",   ".hh",  ".hpp", ".hxx", ".inc",
                                             ".inl", ".ipp", ".tcc", ".tpp"};
    const uint8_t *dot = memrchr(text.data, '.', text.length);
    for (size_t i = 0; dot && i < G_N_ELEMENTS(extensions); i++)
        if (ck_bytes_equal((CkBytes){dot, (size_t)(text.data + text.length - dot)}, extensions[i]))
            return true;
    return false;
}

/* An assertion holds __FILE__, which tells where the code was built. */
static CkBytes without_folder(CkBytes text)
{
    if (!ck_bytes_start_with(text, "/") && !ck_bytes_start_with(text, "../"))
        return text;
    for (size_t i = 0; i < text.length; i++)
        if (text.data[i] < ' ')
            return text;
    if (!names_source_file(text))
        return text;
    const uint8_t *slash = memrchr(text.data, '/', text.length);
    return (CkBytes){slash, (size_t)(text.data + text.length - slash)};
}

/* A table may run to megabytes, and every kernel may refer to it, so it is read once. */
static Value value_of(CkImage *image, const CkElfSymbol *data)
{
    Value value = {{data->section, data->offset}, data->size};
    const Value *known = g_hash_table_lookup(image->values, &value.place);
    if (known && known->size == data->size)
        return *known;
    CkBytes contents = ck_image_contents(image, data);
    if (!ck_image_spend(image, contents.length))
        return value;
    while (contents.length > 0 && contents.data[contents.length - 1] == 0)
        contents.length--;
    value.is_zero = contents.length == 0;
    ck_sum_bytes(&value.sum, without_folder(contents));
    g_hash_table_add(image->values, g_memdup2(&value, sizeof value));
    return value;
}

static void sum_data(CkImage *image, const CkElfSymbol *data, CkSum *sum)
{
    /* The host may set any variable, so only its name tells it from another. */
    const char *name = data->name ? data->name : "";
    if (image->effort_left < 0 || !ck_image_spend(image, strlen(name)))
        return;
    sum_name(sum, name);
    /* In a stripped file, only its place does. */
    const char *section = ck_image_section(image, data->section)->name;
    if (!data->name && (g_str_equal(section, ".data") || g_str_equal(section, ".bss")))
        ck_sum_number(sum, data->offset);
    ck_sum_number(sum, value_of(image, data).sum.value);
}

bool ck_is_system_function(const char *name)
{
    static const char *const names[] = {"vprintf", "malloc", "free", "__assertfail", NULL};
    return g_strv_contains(names, name) || g_str_has_prefix(name, "__cuda_");
}

/* Whether a symbol that the file lacks comes from the linker or the driver, not from the user. */
static bool is_supplied(const CkElfSymbol *symbol)
{
    enum {
        IS_NVIDIA_SHARED_MEMORY = 0x40
    };
    return symbol->other & IS_NVIDIA_SHARED_MEMORY || !*symbol->name ||
           g_str_has_prefix(symbol->name, ".") || g_str_has_prefix(symbol->name, "__") ||
           ck_is_system_function(symbol->name);
}

/* Pointers within data are followed so deep, which serves for tables of virtual functions. */
enum {
    MAX_DEPTH = 3
};

static void describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                 uint64_t length, unsigned depth, CkSum *sum);

static void describe_extent(CkImage *image, CkFunction *function, const CkElfSymbol *extent,
                            unsigned depth, CkSum *sum)
{
    CkFunction *callee = extent->is_function ? ck_image_function(image, extent) : NULL;
    if (callee) {
        g_ptr_array_add(function->callees, callee);
        return;
    }
    sum_data(image, extent, sum);
    describe_relocations(image, function, (CkPlace){extent->section, extent->offset}, extent->size,
                         depth + 1, sum);
}

static CkReference describe(CkImage *image, CkFunction *function, CkPlace place, unsigned depth,
                            CkSum *sum)
{
    bool is_cut = false;
    const CkElfSymbol extent = ck_extent_at(image, place, &is_cut);
    if (is_cut)
        ck_function_may_reach(function, CK_REACH_ANY_DATA);
    CkReference reference = {.name = extent.name, .within = place.offset - extent.offset};
    ck_sum_number(sum, reference.within);
    describe_extent(image, function, &extent, depth, sum);
    if (!reference.name)
        reference.name = ck_image_relocated_name(image, place);
    if (!reference.name)
        reference.name = extent.is_function ? NAMELESS_FUNCTION : CK_NAMELESS_DATA;
    return reference;
}

void ck_function_may_reach(CkFunction *function, CkReach reach)
{
    function->reach = MAX(function->reach, reach);
}

static void describe_target(CkImage *image, CkFunction *function, const CkElfRelocation *relocation,
                            unsigned depth, CkSum *sum)
{
    const CkElfSymbol *symbol = &relocation->symbol;
    const CkPlace target = ck_image_target_of(image, relocation);
    if (symbol->size > 0 || (!symbol->section && *symbol->name))
        ck_sum_number(sum, (uint64_t)relocation->addend);
    if (target.section) {
        describe(image, function, target, depth, sum);
        return;
    }
    sum_name(sum, symbol->name);
    function->needs_other_file |= !ck_elf_header(image->elf).is_linked && !is_supplied(symbol);
}

static void describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                 uint64_t length, unsigned depth, CkSum *sum)
{
    for (guint i = ck_places_search(image->relocations, place); i < image->relocations->len; i++) {
        const CkElfRelocation *next =
            &g_array_index(image->relocations, CkPlacedRelocation, i).relocation;
        if (next->section != place.section || next->offset - place.offset >= length ||
            !ck_image_spend(image, sizeof *next))
            return;
        if (depth > MAX_DEPTH) {
            ck_function_may_reach(function, CK_REACH_ANY_DATA);
            return;
        }
        ck_sum_number(sum, next->offset - place.offset);
        ck_sum_number(sum, next->type);
        describe_target(image, function, next, depth, sum);
    }
}

CkReference ck_image_describe(CkImage *image, CkFunction *function, CkPlace place, CkSum *sum)
{
    return describe(image, function, place, 0, sum);
}

void ck_image_describe_relocations(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum)
{
    describe_relocations(image, function, place, length, 0, sum);
}

static bool has_initial_value(CkImage *image, const CkElfSymbol *data)
{
    const guint index =
        ck_places_search(image->relocations, (CkPlace){data->section, data->offset});
    const CkPlace *pointer =
        index < image->relocations->len
            ? &g_array_index(image->relocations, CkPlacedRelocation, index).place
            : NULL;
    return !value_of(image, data).is_zero || (pointer && pointer->section == data->section &&
                                              pointer->offset - data->offset < data->size);
}

void ck_image_describe_initialised(CkImage *image, CkFunction *function, CkPlace place,
                                   uint64_t length, CkSum *sum)
{
    uint64_t total = 0;
    for (guint i = ck_places_search(image->by_place, place); i < image->by_place->len; i++) {
        const CkPlacedSymbol *next = &g_array_index(image->by_place, CkPlacedSymbol, i);
        if (next->place.section != place.section || next->place.offset - place.offset >= length ||
            !ck_image_spend(image, sizeof *next))
            break;
        CkSum one = {0};
        if (has_initial_value(image, next->symbol))
            describe(image, function, next->place, 0, &one);
        total += one.value;
    }
    if (total)
        ck_sum_number(sum, total);
}

void ck_image_describe_tables(CkImage *image, CkFunction *function, CkPlace place, uint64_t length,
                              CkSum *sum)
{
    g_autoptr(GArray) tables = ck_extents_of_tables(image, place, length);
    const guint callees = function->callees->len;
    uint64_t total = 0;
    for (guint i = 0; i < tables->len; i++) {
        const CkElfSymbol *table = &g_array_index(tables, CkElfSymbol, i);
        CkSum one = {0};
        if (has_initial_value(image, table))
            describe_extent(image, function, table, 0, &one);
        total += one.value;
    }
    ck_sum_number(sum, total);
    /* A call through a table of functions reaches them all anyway. */
    g_ptr_array_set_size(function->callees, (gint)callees);
}

static void read_function(CkImage *image, CkFunction *function)
{
    if (function->is_read || !ck_image_spend(image, function->code.length))
        return;
    image->read_function(image, function, &function->sum);
    ck_image_describe_relocations(image, function, function->place, function->code.length,
                                  &function->sum);
    function->is_read = true;
}

static void visit(const CkImage *image, CkFunction *function, GPtrArray *functions)
{
    if (function->visit == image->visits)
        return;
    function->visit = image->visits;
    function->rank = functions->len;
    g_ptr_array_add(functions, function);
}

static GPtrArray *list_from(CkImage *image, CkFunction *entry)
{
    GPtrArray *functions = g_ptr_array_new();
    image->visits++;
    visit(image, entry, functions);
    for (guint i = 0; i < functions->len; i++) {
        CkFunction *function = functions->pdata[i];
        read_function(image, function);
        if (!ck_image_spend(image, function->callees->len + 1))
            g_ptr_array_set_size(function->callees, 0);
        for (guint j = 0; j < function->callees->len; j++)
            visit(image, function->callees->pdata[j], functions);
    }
    return functions;
}

GPtrArray *ck_image_functions_of(CkImage *image, const char *kernel)
{
    const CkElfSymbol *symbol = ck_image_symbol(image, kernel);
    CkFunction *entry = symbol ? ck_image_function(image, symbol) : NULL;
    return entry ? list_from(image, entry) : NULL;
}

/* Of the latest list, as it holds the ranks. Gives the widest reach among them. */
static CkReach sum_functions(const GPtrArray *functions, CkSum *sum)
{
    CkReach reach = CK_REACH_KNOWN;
    for (guint i = 0; i < functions->len; i++) {
        const CkFunction *function = functions->pdata[i];
        reach = MAX(reach, function->reach);
        ck_sum_number(sum, function->sum.value);
        for (guint j = 0; j < function->callees->len; j++)
            ck_sum_number(sum, ((const CkFunction *)function->callees->pdata[j])->rank);
    }
    return reach;
}

static bool is_pointed_to(const CkImage *image, const CkElfSymbol *data)
{
    const CkPlace place = {data->section, data->offset};
    const guint index = ck_places_search(image->starts, place);
    return index < image->starts->len &&
           ck_place_compare(&g_array_index(image->starts, CkPlace, index), &place) == 0;
}

/* A made-up function that refers to everything within `reach`. */
static CkFunction *refer_to_all(CkImage *image, CkReach reach)
{
    CkFunction *all = ck_function_new(NULL, (CkPlace){0}, (CkBytes){0});
    all->is_read = true;
    g_autoptr(GArray) extents = ck_extents_of_data(image);
    for (guint i = 0; i < extents->len; i++) {
        const CkElfSymbol *data = &g_array_index(extents, CkElfSymbol, i);
        if ((reach >= CK_REACH_ANY_DATA || !is_pointed_to(image, data)) &&
            has_initial_value(image, data))
            describe_extent(image, all, data, MAX_DEPTH - 1, &all->sum);
    }
    for (guint i = 0; reach == CK_REACH_ANY_FUNCTION && i < image->starts->len;) {
        const CkPlace place = g_array_index(image->starts, CkPlace, i);
        i = MAX(i + 1, ck_places_search(image->starts, (CkPlace){place.section, place.offset + 1}));
        if (!ck_image_section(image, place.section)->is_code)
            continue;
        bool is_cut = false;
        const CkElfSymbol extent = ck_extent_at(image, place, &is_cut);
        if (extent.offset == place.offset)
            describe_extent(image, all, &extent, MAX_DEPTH, &all->sum);
    }
    return all;
}

static uint64_t sum_within(CkImage *image, CkReach reach)
{
    if (image->reaches[reach].is_known)
        return image->reaches[reach].sum.value;
    CkSum *sum = &image->reaches[reach].sum;
    g_autoptr(CkFunction) all = refer_to_all(image, reach);
    g_autoptr(GPtrArray) functions = list_from(image, all);
    const CkReach further = sum_functions(functions, sum);
    image->reaches[reach].is_known = true;
    if (further > reach)
        ck_sum_number(sum, sum_within(image, further));
    return sum->value;
}

void ck_image_hash(CkImage *image, const GPtrArray *functions, CkSum settings, CkKernel *kernel)
{
    CkSum sum = settings;
    const CkReach reach = sum_functions(functions, &sum);
    if (reach != CK_REACH_KNOWN)
        ck_sum_number(&sum, sum_within(image, reach));
    kernel->needs_other_file =
        reach == CK_REACH_ANY_FUNCTION && !ck_elf_header(image->elf).is_linked;
    g_snprintf(kernel->code_hash, sizeof kernel->code_hash, "%016" PRIx64, sum.value);
    for (guint i = 0; i < functions->len; i++) {
        const CkFunction *function = functions->pdata[i];
        kernel->code_bytes += function->code.length;
        kernel->needs_other_file |= function->needs_other_file;
    }
}

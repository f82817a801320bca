#include "profile/metrics/blocks.h"

#include "base/text.h"

static const struct {
    const char *name;
    int block;
} block_names[] = {
    {"all", CK_BLOCK_ANY},
    {"top", 0},
    {"dispatches", 0},
    {"system", 1},
    {"sol", 2},
    {"speed-of-light", 2},
    {"memory", 3},
    {"roofline", 4},
    {"cp", 5},
    {"spi", 6},
    {"wavefront", 7},
    {"occupancy", 7},
    {"mix", 10},
    {"compute", 11},
    {"lds", 12},
    {"shared", 12},
    {"icache", 13},
    {"sl1d", 14},
    {"ta", 15},
    {"td", 15},
    {"l1", 16},
    {"vl1d", 16},
    {"l2", 17},
    {"l2-channels", 18},
    {"counters", CK_BLOCK_RECORDED},
};

static bool parse_numbers(const char *text, CkMetricId *id)
{
    int *const fields[] = {&id->block, &id->table, &id->row};
    g_auto(GStrv) parts = g_strsplit(text, ".", G_N_ELEMENTS(fields));
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && parts[i]; i++) {
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(parts[i], 10, 0, G_MAXINT, &number, NULL))
            return false;
        *fields[i] = (int)number;
    }
    return true;
}

static bool parse_block(const char *text, CkMetricId *id, GError **error)
{
    if (parse_numbers(text, id))
        return true;
    g_autoptr(GPtrArray) names = ck_strings_new();
    for (size_t i = 0; i < G_N_ELEMENTS(block_names); i++) {
        if (g_ascii_strcasecmp(text, block_names[i].name) == 0) {
            id->block = block_names[i].block;
            return true;
        }
        g_ptr_array_add(names, g_strdup(block_names[i].name));
    }
    ck_error_set(error, CK_ERROR_USAGE,
                 "'%s' is no block; give a number such as 12, 12.2 or 12.2.3, or a name such as "
                 "lds, l2 or all",
                 text);
    ck_error_suggest(error, text, names);
    return false;
}

GArray *ck_blocks_parse(const GPtrArray *names, GError **error)
{
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(CkMetricId));
    for (guint i = 0; i < names->len; i++) {
        g_auto(GStrv) parts = ck_split_list(names->pdata[i], ", ");
        for (char **part = parts; *part; part++) {
            CkMetricId id = {CK_BLOCK_ANY, CK_BLOCK_ANY, CK_BLOCK_ANY};
            if (!parse_block(*part, &id, error))
                return NULL;
            g_array_append_val(blocks, id);
        }
    }
    return g_steal_pointer(&blocks);
}

bool ck_blocks_are_numbered_otherwise(const char *arch)
{
    return arch && g_str_has_prefix(arch, "gfx1");
}

bool ck_blocks_check_names(const GPtrArray *names, const char *arch, GError **error)
{
    for (guint i = 0; ck_blocks_are_numbered_otherwise(arch) && i < names->len; i++) {
        g_auto(GStrv) parts = ck_split_list(names->pdata[i], ", ");
        for (char **part = parts; *part; part++) {
            CkMetricId id = {0};
            if (!g_ascii_isdigit(**part) && parse_block(*part, &id, NULL) &&
                id.block > CK_BLOCK_ROOFLINE)
                return ck_fail(error, CK_ERROR_USAGE,
                               "%s numbers its blocks in its own way, so '%s' would be other "
                               "hardware\nGive the block's number, as a report of 'all' shows it.",
                               arch, *part);
        }
    }
    return true;
}

char *ck_metric_id_text(CkMetricId id)
{
    if (id.row != CK_BLOCK_ANY)
        return g_strdup_printf("%d.%d.%d", id.block, id.table, id.row);
    if (id.table != CK_BLOCK_ANY)
        return g_strdup_printf("%d.%d", id.block, id.table);
    return id.block != CK_BLOCK_ANY ? g_strdup_printf("%d", id.block) : g_strdup("all");
}

static bool parts_agree(int a, int b)
{
    return a == b || a == CK_BLOCK_ANY || b == CK_BLOCK_ANY;
}

bool ck_metric_ids_overlap(CkMetricId a, CkMetricId b)
{
    return parts_agree(a.block, b.block) && parts_agree(a.table, b.table) &&
           parts_agree(a.row, b.row);
}

bool ck_blocks_include(const GArray *blocks, CkMetricId id)
{
    for (guint i = 0; i < blocks->len; i++)
        if (ck_metric_ids_overlap(g_array_index(blocks, CkMetricId, i), id))
            return true;
    return false;
}

bool ck_blocks_name(const GArray *blocks, int block)
{
    for (guint i = 0; i < blocks->len; i++)
        if (g_array_index(blocks, CkMetricId, i).block == block)
            return true;
    return false;
}

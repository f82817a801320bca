#include "compile_time/header_names.h"

#include "base/path.h"

void ck_costs_name_headers_from(CkCosts *costs, const char *root)
{
    CkRanking *headers = &costs->rankings[CK_RANK_HEADERS];
    CkRanking others;
    CkRanking own;
    ck_ranking_init(&others);
    ck_ranking_init(&own);
    for (guint i = 0; i < headers->entries->len; i++) {
        const CkRanked *header = headers->entries->pdata[i];
        const char *below = *header->name == '/' ? ck_path_below(header->name, root) : NULL;
        const char *name = below ? below : header->name;
        CkRanked *renamed = ck_ranking_entry(below ? &own : &others, name, strlen(name));
        memcpy(renamed->costs, header->costs, sizeof renamed->costs);
    }
    /* A compiler may have used the short name as well. */
    ck_ranking_absorb(&others, &own);
    ck_ranking_clear(&own);
    ck_ranking_clear(headers);
    *headers = others;
}

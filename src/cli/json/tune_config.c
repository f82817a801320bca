#include "cli/json/tune_config.h"

#include "format/json.h"

static void add_amount(CkJson *object, uint64_t calls, double work, const CkTally *tally)
{
    ck_json_add_int(object, "calls", (int64_t)calls);
    ck_json_add_double(object, "flops", work);
    ck_json_add_double(object, "work_percent", tally->work > 0 ? 100 * (work / tally->work) : 0);
}

static void add_share(CkJson *object, const CkShareOfLog *share, const CkTally *tally)
{
    ck_json_add_int(object, "sizes", share->sizes);
    add_amount(object, share->calls, share->work, tally);
}

static void add_problem(CkJson *object, const CkChosenProblem *problem, const CkTally *tally)
{
    ck_json_add_string(object, "type", problem->name);
    add_amount(object, problem->calls, problem->work, tally);
    CkJson *sizes = ck_json_add_array(object, "sizes");
    for (guint i = 0; i < problem->sizes->len; i++) {
        const CkChosenSize *size = &g_array_index(problem->sizes, CkChosenSize, i);
        CkJson *item = ck_json_add_object(sizes, NULL);
        CkJson *numbers = ck_json_add_array(item, "size");
        for (int j = 0; j < CK_SIZE_INDICES; j++)
            ck_json_add_int(numbers, NULL, size->shape->gemm.size[j]);
        add_amount(item, size->calls, size->work, tally);
    }
}

void ck_json_print_tune_config(const CkTally *tally, const CkSelection *selection, const char *path)
{
    g_autoptr(CkJson) json = ck_json_new_object();
    ck_json_add_string(json, "config", path);
    ck_json_add_int(json, "calls",
                    (int64_t)(tally->calls[CK_BLAS_HIPBLASLT] + tally->calls[CK_BLAS_ROCBLAS]));
    ck_json_add_double(json, "flops", tally->work);
    add_share(ck_json_add_object(json, "covered"), &selection->chosen, tally);
    add_share(ck_json_add_object(json, "already_tuned"), &selection->known, tally);
    add_share(ck_json_add_object(json, "beyond_top"), &selection->beyond_top, tally);
    CkJson *problems = ck_json_add_array(json, "problems");
    for (guint i = 0; i < selection->problems->len; i++)
        add_problem(ck_json_add_object(problems, NULL), selection->problems->pdata[i], tally);
    CkJson *refusals = ck_json_add_array(json, "not_expressed");
    for (guint i = 0; i < tally->refusals->len; i++) {
        const CkRefusal *refusal = tally->refusals->pdata[i];
        CkJson *item = ck_json_add_object(refusals, NULL);
        ck_json_add_string(item, "reason", refusal->reason);
        ck_json_add_string(item, "place", refusal->place);
        ck_json_add_string(item, "text", refusal->text);
        add_amount(item, refusal->calls, refusal->work, tally);
    }
    ck_json_print(json);
}

#include "tune/log/selection.h"

#include "tune/log/known_sizes.h"
#include "tune/log/template.h"

static int compare(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_numbers(const CkGemm *a, const CkGemm *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a->size[i] != b->size[i])
            return compare(a->size[i], b->size[i]);
    return 0;
}

static int by_type_and_size(gconstpointer left, gconstpointer right)
{
    const CkGemm *a = &(*(const CkShape *const *)left)->gemm;
    const CkGemm *b = &(*(const CkShape *const *)right)->gemm;
    return memcmp(&a->type, &b->type, sizeof a->type) ?: compare_numbers(a, b, CK_SIZE_NUMBERS);
}

/* In an order that the order of the logs has no part in. */
static GPtrArray *list_shapes(const CkTally *tally)
{
    GPtrArray *shapes = g_ptr_array_sized_new(g_hash_table_size(tally->shapes));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, tally->shapes);
    for (gpointer shape = NULL; g_hash_table_iter_next(&iter, &shape, NULL);)
        g_ptr_array_add(shapes, shape);
    g_ptr_array_sort(shapes, by_type_and_size);
    return shapes;
}

static void free_problem(gpointer data)
{
    CkChosenProblem *problem = data;
    g_array_unref(problem->sizes);
    g_free(problem->name);
    g_free(problem);
}

/* Calls of several types can share a problem, as when the template's kernels have a bias. Tensile
 * would let one problem of a type overwrite the results of another. */
static guint find_problem(GPtrArray *problems, CkYamlDoc *template, const CkGemmType *call,
                          bool fnuz)
{
    const CkYaml *source = ck_template_choose(template, call);
    const CkYaml *type = ck_template_adapt_type(template, source, call, fnuz);
    const CkGemmType adapted = ck_gemm_type_read(type);
    for (guint i = 0; i < problems->len; i++) {
        const CkGemmType other = ck_gemm_type_read(((CkChosenProblem *)problems->pdata[i])->type);
        if (memcmp(&other, &adapted, sizeof other) == 0)
            return i;
    }
    const CkGemmType offered = ck_gemm_type_read(ck_yaml_at(source, 0));
    CkChosenProblem *problem = g_new(CkChosenProblem, 1);
    *problem = (CkChosenProblem){
        .type = type,
        .source = source,
        .name = ck_gemm_type_describe(&adapted),
        .is_borrowed = offered.input != CK_DATA_UNKNOWN &&
                       ck_gemm_instruction_type(&offered) != ck_gemm_instruction_type(call),
        .sizes = g_array_new(FALSE, FALSE, sizeof(CkChosenSize)),
    };
    g_ptr_array_add(problems, problem);
    return problems->len - 1;
}

static int by_problem_and_size(gconstpointer left, gconstpointer right)
{
    const CkChosenSize *a = left;
    const CkChosenSize *b = right;
    return compare(a->problem, b->problem)
               ?: compare_numbers(&a->shape->gemm, &b->shape->gemm, CK_SIZE_INDICES);
}

/* A library has one row for a size, whatever its leading dimensions. */
static void fold(GArray *sizes)
{
    g_array_sort(sizes, by_problem_and_size);
    guint count = 0;
    for (guint i = 0; i < sizes->len; i++) {
        const CkChosenSize size = g_array_index(sizes, CkChosenSize, i);
        CkChosenSize *last = count ? &g_array_index(sizes, CkChosenSize, count - 1) : NULL;
        if (!last || by_problem_and_size(last, &size) != 0) {
            g_array_index(sizes, CkChosenSize, count++) = size;
            continue;
        }
        last->calls += size.calls;
        last->work += size.work;
        last->shape = size.calls > last->shape->calls ? size.shape : last->shape;
    }
    g_array_set_size(sizes, count);
}

static int by_falling_work(gconstpointer a, gconstpointer b)
{
    return compare(((const CkChosenSize *)b)->work, ((const CkChosenSize *)a)->work);
}

static void count(CkShareOfLog *share, const CkChosenSize *size)
{
    share->sizes++;
    share->calls += size->calls;
    share->work += size->work;
}

/* Moves the problems that get a size from `problems` to the selection. */
static void choose(CkSelection *selection, GArray *sizes, GPtrArray *problems, guint top)
{
    g_array_sort(sizes, by_falling_work);
    for (guint i = 0; i < sizes->len; i++) {
        const CkChosenSize *size = &g_array_index(sizes, CkChosenSize, i);
        if (top && i >= top) {
            count(&selection->beyond_top, size);
            continue;
        }
        CkChosenProblem *problem = problems->pdata[size->problem];
        if (problem->sizes->len == 0)
            g_ptr_array_add(selection->problems, problem);
        g_array_append_vals(problem->sizes, size, 1);
        problem->calls += size->calls;
        problem->work += size->work;
        count(&selection->chosen, size);
    }
    for (guint i = 0; i < problems->len; i++)
        if (((CkChosenProblem *)problems->pdata[i])->sizes->len == 0)
            free_problem(problems->pdata[i]);
}

CkSelection *ck_selection_new(const CkTally *tally, CkYamlDoc *template,
                              const CkSelectionOptions *options, GError **error)
{
    g_autoptr(GPtrArray) shapes = list_shapes(tally);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const CkTargetGpu gpu = {ck_template_architecture(template),
                             options->cu_count ?: ck_template_cu_count(template)};
    for (guint i = 0; i < options->logic->len; i++)
        if (!ck_known_sizes_find(options->logic->pdata[i], &gpu, shapes, known, error))
            return NULL;

    const bool fnuz = ck_template_wants_fnuz(template, tally->calls[CK_BLAS_HIPBLASLT] > 0);
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(CkChosenSize));
    g_autoptr(GArray) tuned = g_array_new(FALSE, FALSE, sizeof(CkChosenSize));
    CkChosenSize size = {0};
    for (guint i = 0; i < shapes->len; i++) {
        const CkShape *shape = shapes->pdata[i];
        const CkGemmType *type = &shape->gemm.type;
        if (!size.shape || memcmp(type, &size.shape->gemm.type, sizeof *type) != 0)
            size.problem = find_problem(problems, template, type, fnuz);
        size = (CkChosenSize){shape, size.problem, shape->calls,
                              ck_gemm_work(&shape->gemm) * (double)shape->calls};
        g_array_append_val(g_hash_table_contains(known, shape) ? tuned : wanted, size);
    }
    fold(wanted);
    fold(tuned);
    CkSelection *selection = g_new0(CkSelection, 1);
    selection->problems = g_ptr_array_new_with_free_func(free_problem);
    for (guint i = 0; i < tuned->len; i++)
        count(&selection->known, &g_array_index(tuned, CkChosenSize, i));
    choose(selection, wanted, problems, (guint)options->top);
    return selection;
}

void ck_selection_free(CkSelection *selection)
{
    g_ptr_array_unref(selection->problems);
    g_free(selection);
}

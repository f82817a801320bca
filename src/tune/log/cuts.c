#include "tune/log/cuts.h"

#include <string.h>

#define BEGINNING "hipblaslt-bench"
#define COMPUTE_TYPE "--compute_type"
#define ACTIVATION "--activation_type"
#define ROCBLAS_ENDING "--flags"

void ck_cuts_clear(CkCuts *cuts)
{
    g_queue_clear_full(&cuts->held, g_free);
}

static size_t count(const char *text, size_t length, const char *word)
{
    size_t found = 0;
    for (const char *at = text; (at = memmem(at, length - (size_t)(at - text), word, strlen(word)));
         at++)
        found++;
    return found;
}

static void damage(CkCall *call, CkCallRisk risk)
{
    if (call->risk == risk && !*call->reason)
        g_strlcpy(call->reason, CK_CALL_DAMAGED "other output is mixed with it",
                  sizeof call->reason);
}

static void damage_held(const CkCuts *cuts, CkCallRisk risk)
{
    for (const GList *link = cuts->held.head; link; link = link->next)
        damage(&((CkLoggedCall *)link->data)->call, risk);
}

/* `own` is how many of the endings in the text are in their place. */
static void follow_commands(CkCuts *cuts, const char *text, size_t length, size_t own)
{
    cuts->ends_with_activation |= count(text, length, ACTIVATION " none") > 0;
    const size_t endings =
        count(text, length, cuts->ends_with_activation ? ACTIVATION : COMPUTE_TYPE);
    cuts->unfinished += count(text, length, BEGINNING);
    cuts->unfinished -= MIN(cuts->unfinished, endings);
    if (endings > own)
        damage_held(cuts, CK_CALL_MAY_MIX);
}

void ck_cuts_add_call(CkCuts *cuts, CkLoggedCall *logged, const char *text, size_t length)
{
    if (cuts->interrupted_line == logged->line)
        damage(&logged->call, CK_CALL_MAY_MIX);
    cuts->interrupted_line = logged->call.goes_on ? logged->line : 0;
    g_queue_push_tail(&cuts->held, logged);
    if (logged->library == CK_BLAS_HIPBLASLT)
        follow_commands(cuts, text, length, 1);
}

void ck_cuts_add_other_output(CkCuts *cuts, const char *text, size_t length)
{
    if (text[strspn(text, " \t")] == '#')
        return;
    follow_commands(cuts, text, length, 0);
    if (count(text, length, ACTIVATION) > 0)
        damage_held(cuts, CK_CALL_MAY_MIX);
    if (count(text, length, ROCBLAS_ENDING) > 0)
        damage_held(cuts, CK_CALL_MAY_LACK_FLAGS);
}

CkLoggedCall *ck_cuts_release(CkCuts *cuts, bool log_has_ended)
{
    if (log_has_ended || cuts->held.length >= CK_CUTS_MAX_HELD)
        cuts->unfinished = 0;
    const CkLoggedCall *oldest = g_queue_peek_head(&cuts->held);
    const bool is_settled = oldest && (*oldest->call.reason || !oldest->call.risk);
    return cuts->unfinished == 0 || is_settled ? g_queue_pop_head(&cuts->held) : NULL;
}

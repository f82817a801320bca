#include "base/text_suggest.h"

#include "base/error.h"
#include "base/text.h"

enum {
    LONGEST_COMPARED = 200,
    MOST_SUGGESTIONS = 3,
    SHORTEST_MISTYPED = 5,
    SHORTEST_WITH_TWO_SLIPS = 12,
};

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            const bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

/* Lower is closer; SIZE_MAX when `name` is no likely meaning of `wrong`. */
static size_t remoteness(const char *wrong, const char *name)
{
    const size_t wrong_length = strlen(wrong);
    const size_t length = strlen(name);
    const size_t allowed = CLAMP(wrong_length / 3, 1, 4);
    if (MAX(length, wrong_length) <= MIN(MIN(length, wrong_length) + allowed, LONGEST_COMPARED)) {
        const size_t distance = edit_distance(wrong, wrong_length, name, length);
        if (distance <= allowed)
            return distance;
    }
    return wrong_length >= 3 && strcasestr(name, wrong) ? allowed + length : SIZE_MAX;
}

const char *ck_find_mistyped(const char *text, const GPtrArray *names)
{
    const size_t length = strlen(text);
    const char *nearest = NULL;
    size_t to_beat = length < SHORTEST_WITH_TWO_SLIPS ? 2 : 3;
    for (guint i = 0; length >= SHORTEST_MISTYPED && i < names->len; i++) {
        const size_t score = remoteness(text, names->pdata[i]);
        if (score < to_beat && !g_str_equal(text, names->pdata[i])) {
            to_beat = score;
            nearest = names->pdata[i];
        }
    }
    return nearest;
}

void ck_error_suggest(GError **error, const char *wrong, const GPtrArray *names)
{
    const char *best[MOST_SUGGESTIONS + 1] = {NULL};
    size_t scores[MOST_SUGGESTIONS + 1] = {0};
    size_t count = 0;
    for (guint i = 0; i < names->len; i++) {
        const size_t score = remoteness(wrong, names->pdata[i]);
        if (score == SIZE_MAX)
            continue;
        size_t at = count;
        for (; at > 0 && scores[at - 1] > score; at--) {
            best[at] = best[at - 1];
            scores[at] = scores[at - 1];
        }
        best[at] = names->pdata[i];
        scores[at] = score;
        count = MIN(count + 1, MOST_SUGGESTIONS);
    }
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(list, "%s'%s'", !i ? "" : i + 1 < count ? ", " : " or ", best[i]);
    if (count)
        ck_error_hint(error, "Did you mean %s?", list->str);
}

void ck_error_suggest_among(GError **error, const char *wrong, const char *const *names)
{
    g_autoptr(GPtrArray) array = g_ptr_array_new();
    for (; *names; names++)
        g_ptr_array_add(array, (char *)*names);
    ck_error_suggest(error, wrong, array);
}

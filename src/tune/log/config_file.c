#include "tune/log/config_file.h"

#include "base/file.h"
#include "base/path.h"
#include "format/yaml_write.h"
#include "tune/log/template.h"

#define MARK "# A config written by ck tune config. Checksum: "

/* Sizes are rendered as text, in the place of this item: their nodes would outweigh the tally. */
#define PLACEHOLDER "ck-sizes-of-problem-"

static char *first_line_for(const char *yaml)
{
    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, yaml, -1);
    return g_strdup_printf(MARK "%.16s\n", checksum);
}

bool ck_config_file_check_place(const char *path, GError **error)
{
    if (!ck_is_file(path))
        return true;
    size_t length = 0;
    g_autofree char *text = ck_file_read(path, CK_YAML_MAX_FILE_BYTES, &length, error);
    if (!text || length == 0)
        return text != NULL;
    const char *line_end = strchr(text, '\n');
    g_autofree char *expected = line_end ? first_line_for(line_end + 1) : NULL;
    return (expected && g_str_has_prefix(text, expected)) ||
           ck_fail(error, CK_ERROR_FAILED,
                   "%s exists, and is not a config as ck wrote it\n"
                   "Move or remove it, or name another file with -o.",
                   path);
}

static void append_size(GString *text, const CkGemm *gemm, bool c_equals_d)
{
    CkGemm size = *gemm;
    if (c_equals_d) /* which Tensile refuses with two leading dimensions */
        size.size[CK_SIZE_LDC] = size.size[CK_SIZE_LDD];
    bool is_padded = false;
    for (CkSizeNumber i = CK_SIZE_LDD; i < CK_SIZE_NUMBERS; i++)
        is_padded |= size.size[i] != 0;
    g_string_append(text, "- Exact: [");
    for (CkSizeNumber i = 0; i < (is_padded ? CK_SIZE_NUMBERS : CK_SIZE_INDICES); i++)
        g_string_append_printf(text, "%s%u", i ? ", " : "",
                               size.size[i] ?: ck_gemm_tight_dimension(&size, i));
    g_string_append_c(text, ']');
}

static void append_sizes(GString *text, const GArray *sizes, int indent, bool c_equals_d)
{
    for (guint i = 0; i < sizes->len; i++) {
        g_string_append_printf(text, "%*s", indent, "");
        append_size(text, &g_array_index(sizes, CkChosenSize, i).shape->gemm, c_equals_d);
        g_string_append_c(text, '\n');
    }
}

static char *render_frame(const CkSelection *selection, CkYamlDoc *template)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    for (guint i = 0; i < selection->problems->len; i++) {
        const CkChosenProblem *problem = selection->problems->pdata[i];
        g_autofree char *word = g_strdup_printf(PLACEHOLDER "%u", i);
        const CkYaml *item = ck_yaml_new_scalar(template, CK_YAML_STRING, word, strlen(word));
        const CkYaml *sizes = ck_yaml_new_collection(template, CK_YAML_LIST, &item, 1);
        g_ptr_array_add(
            problems, (gpointer)ck_template_fill(template, problem->source, problem->type, sizes));
    }
    CkYaml *root =
        ck_yaml_with(template, template->root, "BenchmarkProblems",
                     ck_yaml_new_collection(template, CK_YAML_LIST,
                                            (const CkYaml *const *)problems->pdata, problems->len));
    root->style = CK_YAML_BLOCK;
    GString *text = g_string_new(NULL);
    ck_yaml_append(text, root);
    return g_string_free(text, FALSE);
}

bool ck_config_file_write(const CkSelection *selection, CkYamlDoc *template, const char *path,
                          GError **error)
{
    const bool c_equals_d =
        ck_yaml_truthy(ck_yaml_get(template->root, "GlobalParameters"), "CEqualD");
    g_autofree char *frame = render_frame(selection, template);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(frame), "\n", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        const char *item = *line + strspn(*line, " ");
        guint64 index = 0;
        if (g_str_has_prefix(item, "- " PLACEHOLDER) &&
            g_ascii_string_to_unsigned(item + strlen("- " PLACEHOLDER), 10, 0,
                                       selection->problems->len - 1, &index, NULL))
            append_sizes(text, ((const CkChosenProblem *)selection->problems->pdata[index])->sizes,
                         (int)(item - *line), c_equals_d);
        else
            g_string_append_printf(text, "%s\n", *line);
    }
    g_autofree char *first_line = first_line_for(text->str);
    g_string_prepend(text, first_line);
    g_autofree char *dir = g_path_get_dirname(path);
    return ck_config_file_check_place(path, error) && ck_dir_make(dir, error) &&
           ck_file_write(path, text->str, (gssize)text->len, error);
}

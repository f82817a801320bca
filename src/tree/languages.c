#include "tree/languages.h"

#include "base/file.h"

static bool has_word_part(const char *word, const char *part)
{
    g_auto(GStrv) parts = g_strsplit(word, "_", -1);
    for (size_t i = 0; parts[i]; i++)
        if (g_ascii_strcasecmp(parts[i], part) == 0)
            return true;
    return false;
}

/* `command` is the one that `word` is an argument of; `sure` when it always runs. */
static void note_word(CkLanguages *languages, const char *command, const char *word, bool sure)
{
    const bool in_project = g_ascii_strcasecmp(command, "project") == 0;
    languages->mentions_hip |= has_word_part(word, "hip") || has_word_part(word, "rocm");
    languages->mentions_cuda |= has_word_part(word, "cuda") || g_str_equal(word, "CUDAToolkit");
    if (g_str_equal(word, "HIP")) {
        languages->enables_hip |= in_project || g_ascii_strcasecmp(command, "enable_language") == 0;
        languages->requires_hip |= in_project && sure;
    }
    languages->requires_cuda |= in_project && sure && g_str_equal(word, "CUDA");
}

static void scan(CkLanguages *languages, const char *path, bool is_top)
{
    g_autofree char *text = ck_file_read_text(path, 16 * CK_MIB, NULL);
    g_autofree char *command = NULL;
    int open_ifs = 0;
    for (const char *p = text; p && *p;) {
        const size_t length = strspn(p, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length == 0) {
            p += *p == '#' ? strcspn(p, "\n") : *p == '"' ? 1 + strcspn(p + 1, "\"\n") : 0;
            p += *p != '\0';
            continue;
        }
        g_autofree char *word = g_strndup(p, length);
        p += length + strspn(p + length, " \t");
        if (*p == '(') {
            open_ifs += !g_ascii_strcasecmp(word, "if") - !g_ascii_strcasecmp(word, "endif");
            g_free(command);
            command = g_steal_pointer(&word);
        } else if (command) {
            note_word(languages, command, word, is_top && open_ifs == 0);
        }
    }
}

CkLanguages ck_languages_of_project(const char *root)
{
    CkLanguages languages = {0};
    g_autofree char *top = g_build_filename(root, "CMakeLists.txt", NULL);
    scan(&languages, top, true);
    g_autofree char *dir = g_build_filename(root, "cmake", NULL);
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(dir, names->pdata[i], NULL);
        if (g_str_has_suffix(path, ".cmake"))
            scan(&languages, path, false);
    }
    return languages;
}

/* Whatever reads as YAML must be written so that it reads back the same. */
#include "format/yaml_comments.h"
#include "format/yaml_write.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(CkYamlDoc) doc = ck_yaml_parse((const char *)data, size, "input", NULL);
    if (!doc)
        return 0;
    g_autoptr(GString) text = g_string_new(NULL);
    ck_yaml_append(text, doc->root);
    g_autoptr(GError) error = NULL;
    g_autoptr(CkYamlDoc) again = ck_yaml_parse(text->str, text->len, "output", &error);
    g_assert_no_error(error);
    g_assert_true(ck_yaml_equal(doc->root, again->root));
    g_assert_cmpuint(ck_yaml_hash(doc->root), ==, ck_yaml_hash(again->root));
    g_autoptr(GBytes) original = g_bytes_new(data, size);
    g_autoptr(GBytes) commented = size ? ck_yaml_rewrite(doc->root, original, "input", NULL) : NULL;
    return 0;
}

#include "tree/origin.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "container/layout.h"
#include "format/json.h"
#include "project/settings.h"

enum {
    ORIGIN_FORMAT = 1
};

bool ck_tree_record_origin(const CkTree *tree, GError **error)
{
    g_autofree char *dir = g_build_filename(tree->dir, CK_TREE_STATE_DIR, NULL);
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_ORIGIN, NULL);
    const char *image = ck_getenv(CK_IMAGE_VARIABLE);
    g_autoptr(CkJson) origin = ck_json_new_stored(ORIGIN_FORMAT);
    ck_json_add_string(origin, "container", ck_getenv(CK_INSIDE_VARIABLE));
    if (image) {
        ck_json_add_string(origin, "image", image);
        ck_json_add_string(origin, "image_id", ck_getenv(CK_IMAGE_ID_VARIABLE));
    }
    return ck_dir_make(dir, error) && ck_json_save(origin, path, error);
}

static char *read_origin(const CkTree *tree, const char *key)
{
    g_autofree char *path = g_build_filename(tree->dir, CK_TREE_ORIGIN, NULL);
    g_autoptr(CkJson) origin = ck_json_load_stored(path, ORIGIN_FORMAT, NULL);
    return g_strdup(ck_json_string(origin, key));
}

char *ck_tree_origin_container(const CkTree *tree)
{
    return read_origin(tree, "container");
}

char *ck_tree_origin_image(const CkTree *tree)
{
    return read_origin(tree, "image");
}

bool ck_tree_is_from_other_side(const CkTree *tree)
{
    g_autofree char *container = ck_tree_origin_container(tree);
    return ck_dir_has(tree->dir, CK_TREE_ORIGIN) && !container != !ck_getenv(CK_INSIDE_VARIABLE);
}

bool ck_tree_is_from_other_image(const CkTree *tree)
{
    const char *here = ck_getenv(CK_IMAGE_ID_VARIABLE);
    g_autofree char *id = here ? read_origin(tree, "image_id") : NULL;
    return id && !g_str_equal(id, here);
}

bool ck_tree_is_at_workspace(const CkTree *tree)
{
    return g_strcmp0(ck_tree_value(tree, "CMAKE_HOME_DIRECTORY"), CK_WORKSPACE) == 0;
}

/* The Tensile source that goes into an image. */
#pragma once

#include "base/error.h"

typedef struct {
    char *origin;     /* for a label: the folder, or the URL less any credentials */
    char *commit;     /* NULL for a folder outside git, and for a URL under --dry-run */
    bool dirty;       /* the folder has changes that the commit lacks */
    char *tree;       /* the files; under --dry-run NULL unless the folder is taken as it is */
    bool is_checkout; /* `tree` is a fresh one, with only the commit's files */
} CkImageSource;

/* `location` is a folder, which is taken as it is unless `ref` is given, or a git URL. What must be
 * checked out goes to `scratch`, a path that does not exist yet. */
CkImageSource *ck_image_source_get(const char *location, const char *ref, const char *scratch,
                                   GError **error);
void ck_image_source_free(CkImageSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CkImageSource, ck_image_source_free)

/* The folder that becomes /Tensile: the one with bin/Tensile, at or just below `subdir` of the
 * tree. With no `subdir`, the usual places are tried. */
char *ck_image_source_find_tensile(const CkImageSource *source, const char *subdir, GError **error);

/* The path of that folder's requirements.txt, or NULL. */
char *ck_image_source_find_requirements(const char *tensile_dir);

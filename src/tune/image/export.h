/* An image as a file, for machines that do not have it. */
#pragma once

#include "container/engine.h"

typedef enum {
    CK_IMAGE_OTHER,
    CK_IMAGE_ARCHIVE,  /* .tar, .tar.gz, .tgz: for Docker and Podman */
    CK_IMAGE_SIF,      /* .sif: for Apptainer */
    CK_IMAGE_SQUASHFS, /* .sqsh, .squashfs: for Pyxis and enroot */
} CkImageFormat;

CkImageFormat ck_image_format_of(const char *path);

/* Fails when the name gives no format, a program that the format needs is missing, or a file is
 * there that ck_image_export_all did not write. */
bool ck_image_export_check(const char *path, GError **error);

/* Each writes the file whole or not at all, in the format that its name gives. */
bool ck_image_export(CkEngine *engine, const char *image, const char *path, GError **error);
bool ck_image_archive_to_sif(const char *archive, const char *path, GError **error);

/* Exports to each of `paths`, which may be none. Returns the image's id, which the caller frees. */
char *ck_image_export_all(CkEngine *engine, const char *tag, const GPtrArray *paths,
                          GError **error);

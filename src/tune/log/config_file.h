/* Writes the config for a selection of sizes. */
#pragma once

#include "tune/log/selection.h"

/* Fails when `path` holds anything but a config as ck wrote it. */
bool ck_config_file_check_place(const char *path, GError **error);
/* The selection must have a problem. */
bool ck_config_file_write(const CkSelection *selection, CkYamlDoc *template, const char *path,
                          GError **error);

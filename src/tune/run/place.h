/* Whose jobs and containers are whose, once a tuning's folder has been copied or moved. They work
 * on the path that they were given, so they belong to the folder that is at that path. */
#pragma once

#include "tune/run/folder.h"

/* ck_tuning_open for a folder that the user named. At a new path the tuning gets a new id, the same
 * for every caller until it is saved. It keeps the old ones too, unless it is a copy. */
CkTuning *ck_tuning_open_here(const char *dir, GError **error);

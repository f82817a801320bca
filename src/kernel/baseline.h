/* A listing as JSON, which also serves as a baseline later. */
#pragma once

#include "format/json.h"
#include "kernel/listing.h"

/* `compared` says that the rows were made with a baseline. */
CkJson *ck_listing_to_json(const GArray *rows, bool compared);

/* The kernels in such a document, without short names; NULL on error. `name` is the file's. */
GPtrArray *ck_kernels_from_json(const CkJson *json, const char *name, GError **error);

/* Choosing the containers that `ck stop` removes. The caller holds ck_state_lock. Each gives an
 * array of CkContainer, or NULL on error. */
#pragma once

#include "base/fd.h"
#include "container/spec.h"

GPtrArray *ck_stop_choose_all(const CkEngine *engine, GError **error);
/* Those in which commands still run are left out, unless `even_busy`. */
GPtrArray *ck_stop_choose_stale(const CkEngine *engine, bool even_busy, GError **error);
/* Those with these names (strings); with no names, the spec's. */
GPtrArray *ck_stop_choose_named(CkSpec *spec, CkFd *lock, const GPtrArray *names, GError **error);

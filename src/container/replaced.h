/* A running container keeps using a mounted folder or file that was moved away, deleted or mounted
 * over on the host, even after another is put at its path, until it is restarted. */
#pragma once

#include "container/protocol.h"
#include "container/spec.h"

/* These give the host path of such a mount, borrowed, or NULL. */
/* Looks through /proc; `supervisor` is a connection to the container's. */
const char *ck_replaced_find(const CkSpec *spec, const CkContainer *container, int supervisor);
/* Asks the `ck serve` at the other end of `tunnel`. The engine must have been probed. */
const char *ck_replaced_ask(const CkSpec *spec, const CkContainer *container, CkChannel *tunnel);

/* Inside a container: answers a CK_FRAME_WHICH_FILE. */
void ck_replaced_answer(const CkChannel *channel, const CkFrame *question);

/* Records what the host has at each mount of a container that has just started. That is all there
 * is to go by where files have other numbers inside, as on another machine. */
void ck_replaced_note_start(const CkContainer *container);
void ck_replaced_forget(const CkContainer *container);

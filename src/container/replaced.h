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

/* For a container that has just started, records what the host has at each mount that cannot be
 * seen to be the same inside: at every one, if `supervisor` is -1. That is all there is to go by
 * where files have other numbers inside, as on another machine. */
void ck_replaced_note_start(const CkContainer *container, int supervisor);
void ck_replaced_forget(const CkContainer *container);

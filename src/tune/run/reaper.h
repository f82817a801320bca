#pragma once

#include "base/fd.h"
#include "base/proc.h"

/* ck_proc_start, through a process in between, which `proc` then stands for. That one ends whatever
 * the program leaves behind, in any session or group, even after ck was killed; until then it keeps
 * ck's locks. It does not keep `lifeline` open. */
bool ck_reaper_start(CkProc *proc, CkFd lifeline, GError **error);

/* What `ck doctor` prints with --json. */
#pragma once

#include "doctor/findings.h"

void ck_json_print_doctor(const CkDoctor *doctor);

/* Finds the logic files that were cut short, yet are valid YAML with all the parts. */
#pragma once

#include "tune/logic/logic.h"

bool ck_logic_check_ending(const CkLogic *logic, GError **error);

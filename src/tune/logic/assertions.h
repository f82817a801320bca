/* What a solution demands of the calls that it serves: its Assert* parameters. */
#pragma once

#include "tune/logic/logic.h"

/* A mapping, in `doc`, of the assertions that keep the solution's row apart from others of its size
 * in `library`. With `tagged`, it leaves out those that a tag stands for. */
const CkYaml *ck_logic_assertions(CkYamlDoc *doc, const CkYaml *solution, const CkLogic *library,
                                  bool tagged);

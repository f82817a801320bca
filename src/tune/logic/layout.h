/* Where the parts of a logic file are. For logic.c, ending.c and write.c. */
#pragma once

enum {
    CK_ITEM_ARCHITECTURE = 2,
    CK_ITEM_PROBLEM_TYPE = 4,
    CK_ITEM_SOLUTIONS = 5,
    CK_ITEM_TABLE = 7,
    CK_ITEM_RANGE_RULES = 8,
    CK_ITEM_TILES = 9,
    CK_ITEM_METRIC = 10,
    CK_ITEM_LIBRARY_TYPE = 11,
    CK_ITEM_DISTANCE = 12,
    CK_ITEM_ROUNDING = 13,
    CK_FEWEST_ITEMS = 9,
};

#define CK_KEY_SOLUTIONS "Solutions"
#define CK_KEY_LIBRARY "Library"
#define CK_KEY_TABLE "table"            /* in Tensile's Library */
#define CK_KEY_EXACT_LOGIC "ExactLogic" /* TensileLite's table */
#define CK_KEY_RANGE_RULES "RangeLogic"
#define CK_KEY_TILES "TileSelectionIndices"

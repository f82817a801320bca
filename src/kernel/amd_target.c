#include "kernel/amd_target.h"

enum {
    PROCESSOR_MASK = 0xff,
    XNACK_SHIFT = 8,
    SRAMECC_SHIFT = 10,
    ABI_OF_CODE_OBJECT_4 = 2,
};

static const char *const processors[PROCESSOR_MASK + 1] = {
    [0x20] = "gfx600",          [0x21] = "gfx601",          [0x22] = "gfx700",
    [0x23] = "gfx701",          [0x24] = "gfx702",          [0x25] = "gfx703",
    [0x26] = "gfx704",          [0x28] = "gfx801",          [0x29] = "gfx802",
    [0x2a] = "gfx803",          [0x2b] = "gfx810",          [0x2c] = "gfx900",
    [0x2d] = "gfx902",          [0x2e] = "gfx904",          [0x2f] = "gfx906",
    [0x30] = "gfx908",          [0x31] = "gfx909",          [0x32] = "gfx90c",
    [0x33] = "gfx1010",         [0x34] = "gfx1011",         [0x35] = "gfx1012",
    [0x36] = "gfx1030",         [0x37] = "gfx1031",         [0x38] = "gfx1032",
    [0x39] = "gfx1033",         [0x3a] = "gfx602",          [0x3b] = "gfx705",
    [0x3c] = "gfx805",          [0x3d] = "gfx1035",         [0x3e] = "gfx1034",
    [0x3f] = "gfx90a",          [0x40] = "gfx940",          [0x41] = "gfx1100",
    [0x42] = "gfx1013",         [0x43] = "gfx1150",         [0x44] = "gfx1103",
    [0x45] = "gfx1036",         [0x46] = "gfx1101",         [0x47] = "gfx1102",
    [0x48] = "gfx1200",         [0x49] = "gfx1250",         [0x4a] = "gfx1151",
    [0x4b] = "gfx941",          [0x4c] = "gfx942",          [0x4e] = "gfx1201",
    [0x4f] = "gfx950",          [0x50] = "gfx1310",         [0x51] = "gfx9-generic",
    [0x52] = "gfx10-1-generic", [0x53] = "gfx10-3-generic", [0x54] = "gfx11-generic",
    [0x55] = "gfx1152",         [0x58] = "gfx1153",         [0x59] = "gfx12-generic",
    [0x5a] = "gfx1251",         [0x5b] = "gfx12-5-generic", [0x5c] = "gfx1172",
    [0x5d] = "gfx1170",         [0x5e] = "gfx1171",         [0x5f] = "gfx9-4-generic",
};

/* Two bits say that a feature is unsupported, may be either, is off, or is on. */
static char *feature(const char *name, uint32_t bits)
{
    return bits & 2 ? g_strconcat(":", name, bits & 1 ? "+" : "-", NULL) : g_strdup("");
}

const char *ck_amd_processor(CkElfHeader header)
{
    const char *processor = processors[header.flags & PROCESSOR_MASK];
    return processor ? processor : "unknown";
}

const char *ck_amd_target(CkElfHeader header)
{
    const char *processor = ck_amd_processor(header);
    if (header.abi_version < ABI_OF_CODE_OBJECT_4)
        return g_intern_string(processor);
    g_autofree char *sramecc = feature("sramecc", header.flags >> SRAMECC_SHIFT);
    g_autofree char *xnack = feature("xnack", header.flags >> XNACK_SHIFT);
    g_autofree char *target = g_strconcat(processor, sramecc, xnack, NULL);
    return g_intern_string(target);
}

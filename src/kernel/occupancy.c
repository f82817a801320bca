#include "kernel/occupancy.h"

#include <fnmatch.h>

#define KIB 1024u
#define BARRIERS_PER_CU 16u
#define RESOURCES_VGPR_BLOCKS 0x3fu
#define RESOURCES_WGP_MODE (1u << 29)

typedef enum {
    DESIGN_GCN,
    /* From here on SGPRs are never scarce. Two compute units of two SIMDs can work as one. */
    DESIGN_RDNA,
    DESIGN_GFX125, /* one compute unit of four SIMDs */
} Design;

typedef struct {
    const char *processors[4]; /* patterns, then NULL */
    unsigned max_waves;
    /* For 64 lanes. Waves of 32 have twice as many of each. */
    unsigned vgprs;
    unsigned vgpr_granule;    /* in which they are handed out */
    unsigned vgprs_per_block; /* in which the descriptor counts them */
    unsigned lds_bytes;       /* of a compute unit */
    unsigned lds_granule;
    Design design;
} Family;

/* The first match wins. */
static const Family families[] = {
    {{"gfx950"}, 8, 512, 8, 8, 160 * KIB, 1280, DESIGN_GCN},
    {{"gfx90a", "gfx94?", "gfx9-4-generic"}, 8, 512, 8, 8, 64 * KIB, 512, DESIGN_GCN},
    {{"gfx8??", "gfx90?", "gfx9-generic"}, 10, 256, 4, 4, 64 * KIB, 512, DESIGN_GCN},
    {{"gfx101?", "gfx10-1-generic"}, 20, 512, 4, 4, 64 * KIB, 512, DESIGN_RDNA},
    {{"gfx1100", "gfx1101", "gfx1151"}, 16, 768, 12, 4, 64 * KIB, KIB, DESIGN_RDNA},
    {{"gfx1200", "gfx1201", "gfx12-generic"}, 16, 768, 12, 4, 64 * KIB, KIB, DESIGN_RDNA},
    {{"gfx103?", "gfx10-3-generic"}, 16, 512, 8, 4, 64 * KIB, KIB, DESIGN_RDNA},
    {{"gfx110?", "gfx115?", "gfx11-generic"}, 16, 512, 8, 4, 64 * KIB, KIB, DESIGN_RDNA},
    {{"gfx125?", "gfx12-5-generic"}, 16, 512, 8, 8, 320 * KIB, 2 * KIB, DESIGN_GFX125},
};

static const Family *find_family(const char *target)
{
    g_autofree char *processor = g_strndup(target, strcspn(target, ":"));
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        for (const char *const *pattern = families[i].processors; *pattern; pattern++)
            if (fnmatch(*pattern, processor, 0) == 0)
                return &families[i];
    return NULL;
}

static uint64_t divide_up(uint64_t number, uint64_t divisor)
{
    return (number + divisor - 1) / divisor;
}

static uint64_t round_up(uint64_t number, uint64_t granule)
{
    return divide_up(number, granule) * granule;
}

static unsigned waves_by_vgprs(const Family *family, unsigned scale, uint64_t vgprs)
{
    const uint64_t granules = divide_up(MAX(vgprs, 1), family->vgpr_granule * scale);
    return (unsigned)(family->vgprs / family->vgpr_granule / granules);
}

static unsigned waves_by_sgprs(const Family *family, unsigned sgprs)
{
    if (family->design != DESIGN_GCN || sgprs <= 80)
        return family->max_waves;
    return sgprs <= 88 ? 9 : sgprs <= 100 ? 8 : 7;
}

/* The SIMDs that a workgroup's waves spread over, and what they share. */
typedef struct {
    unsigned simds;
    unsigned barriers;
    unsigned lds_bytes;
} Unit;

static Unit unit_of(const Family *family, const uint32_t *resources)
{
    if (family->design != DESIGN_RDNA)
        return (Unit){4, BARRIERS_PER_CU, family->lds_bytes};
    const unsigned compute_units = !resources || *resources & RESOURCES_WGP_MODE ? 2 : 1;
    return (Unit){2 * compute_units, BARRIERS_PER_CU * compute_units,
                  family->lds_bytes * compute_units};
}

static void limit_to(CkOccupancy *occupancy, uint64_t waves, CkOccupancyLimit limit)
{
    if (MAX(waves, 1) < occupancy->waves) {
        occupancy->waves = (unsigned)MAX(waves, 1);
        occupancy->limit = limit;
    }
}

CkOccupancy ck_occupancy(const CkKernel *kernel, const uint32_t *resources)
{
    const Family *family = find_family(kernel->target);
    const uint32_t *figures = kernel->figures;
    const unsigned lanes = figures[CK_KERNEL_WAVEFRONT_SIZE];
    if (!family || (lanes != 32 && lanes != 64) || figures[CK_KERNEL_WORKGROUP_SIZE] == 0)
        return (CkOccupancy){0};

    const unsigned scale = 64 / lanes;
    const Unit unit = unit_of(family, resources);
    const uint64_t group_waves = divide_up(figures[CK_KERNEL_WORKGROUP_SIZE], lanes);
    uint64_t groups = family->max_waves * unit.simds / group_waves;
    if (group_waves > 1) /* a lone wave needs no barrier */
        groups = MIN(groups, unit.barriers);
    const uint64_t lds_bytes = round_up(figures[CK_KERNEL_LDS_BYTES], family->lds_granule);
    const uint64_t groups_in_lds = unit.lds_bytes / MAX(lds_bytes, 1);

    /* Of equal limits the first is named. */
    CkOccupancy occupancy = {family->max_waves, family->max_waves, CK_LIMIT_NONE};
    limit_to(&occupancy, waves_by_vgprs(family, scale, figures[CK_KERNEL_VGPRS]), CK_LIMIT_VGPRS);
    limit_to(&occupancy, divide_up(groups * group_waves, unit.simds), CK_LIMIT_WORKGROUP);
    limit_to(&occupancy, divide_up(groups_in_lds * group_waves, unit.simds), CK_LIMIT_LDS);
    limit_to(&occupancy, waves_by_sgprs(family, figures[CK_KERNEL_SGPRS]), CK_LIMIT_SGPRS);
    if (resources) {
        const unsigned reserved =
            ((*resources & RESOURCES_VGPR_BLOCKS) + 1) * family->vgprs_per_block * scale;
        limit_to(&occupancy, waves_by_vgprs(family, scale, reserved), CK_LIMIT_WAVES_PER_EU);
    }
    return occupancy;
}

enum {
    WARP_SIZE = 32,
    REGISTERS_PER_PARTITION = 16 * KIB,
    PARTITIONS_PER_SM = 4,
    REGISTER_GRANULE = 256,
};

typedef struct {
    unsigned number; /* 90 for sm_90a */
    unsigned max_warps;
    unsigned max_blocks;
    unsigned barriers;
    unsigned shared_kib;
} Multiprocessor;

static const Multiprocessor multiprocessors[] = {
    {50, 64, 32, 64, 64},   {52, 64, 32, 64, 96},   {61, 64, 32, 64, 96},   {70, 64, 32, 64, 96},
    {72, 64, 32, 64, 96},   {75, 32, 16, 32, 64},   {80, 64, 32, 64, 164},  {86, 48, 16, 16, 100},
    {87, 48, 16, 16, 164},  {89, 48, 24, 24, 100},  {90, 64, 32, 64, 228},  {100, 64, 32, 64, 228},
    {101, 48, 24, 24, 228}, {103, 64, 32, 64, 228}, {110, 48, 24, 24, 228}, {120, 48, 24, 24, 100},
    {121, 48, 24, 24, 100},
};

static const Multiprocessor *find_multiprocessor(unsigned number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(multiprocessors); i++)
        if (multiprocessors[i].number == number)
            return &multiprocessors[i];
    return NULL;
}

static uint64_t warps_by_registers(unsigned registers)
{
    const uint64_t per_warp = round_up((uint64_t)MAX(registers, 1) * WARP_SIZE, REGISTER_GRANULE);
    return REGISTERS_PER_PARTITION / per_warp * PARTITIONS_PER_SM;
}

uint32_t ck_nvidia_largest_block(uint32_t registers)
{
    return (uint32_t)MIN(warps_by_registers(registers) * WARP_SIZE, CK_NVIDIA_MAX_BLOCK);
}

CkOccupancy ck_nvidia_occupancy(const CkKernel *kernel, unsigned sm_number, unsigned barriers)
{
    const Multiprocessor *sm = find_multiprocessor(sm_number);
    const uint32_t *figures = kernel->figures;
    const uint64_t block_warps = divide_up(figures[CK_KERNEL_WORKGROUP_SIZE], WARP_SIZE);
    if (!sm || block_warps == 0)
        return (CkOccupancy){0};

    const uint64_t shared =
        sm_number >= 80
            ? round_up((uint64_t)figures[CK_KERNEL_LDS_BYTES] + CK_NVIDIA_RESERVED_SHARED, 128)
            : round_up(figures[CK_KERNEL_LDS_BYTES], 256);
    const struct {
        uint64_t blocks;
        CkOccupancyLimit limit;
    } limits[] = {
        {warps_by_registers(figures[CK_KERNEL_VGPRS]) / block_warps, CK_LIMIT_VGPRS},
        {MIN(sm->max_warps / block_warps, sm->max_blocks), CK_LIMIT_WORKGROUP},
        {sm->shared_kib * KIB / MAX(shared, 1), CK_LIMIT_LDS},
        {sm->barriers / MAX(barriers, 1), CK_LIMIT_BARRIERS},
    };
    CkOccupancy occupancy = {sm->max_warps, sm->max_warps, CK_LIMIT_NONE};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        limit_to(&occupancy, limits[i].blocks * block_warps, limits[i].limit);
    return occupancy;
}

const char *ck_occupancy_limit_name(CkOccupancyLimit limit)
{
    static const char *const names[] = {
        [CK_LIMIT_VGPRS] = "vgprs",
        [CK_LIMIT_SGPRS] = "sgprs",
        [CK_LIMIT_LDS] = "lds",
        [CK_LIMIT_WORKGROUP] = "workgroup_size",
        [CK_LIMIT_WAVES_PER_EU] = "waves_per_eu",
        [CK_LIMIT_BARRIERS] = "barriers",
    };
    return names[limit];
}

#include "kernel/occupancy.h"

#include <fnmatch.h>

#define KIB 1024u
#define BARRIERS_PER_CU 16u
#define RESOURCES_VGPR_BLOCKS 0x3fu
#define RESOURCES_WGP_MODE (1u << 29)

typedef struct {
    const char *processors[7]; /* patterns, then NULL */
    unsigned max_waves;
    /* For 64 lanes. Waves of 32 have twice as many of each. */
    unsigned vgprs;
    unsigned vgpr_granule;    /* in which they are handed out */
    unsigned vgprs_per_block; /* in which the descriptor counts them */
    unsigned lds_bytes;       /* of a compute unit */
    /* Its SGPRs are never scarce, and two compute units of two SIMDs can work as one. */
    bool rdna;
} Family;

/* The first match wins. */
static const Family families[] = {
    {{"gfx950"}, 8, 512, 8, 8, 160 * KIB, false},
    {{"gfx90a", "gfx94?", "gfx9-4-generic"}, 8, 512, 8, 8, 64 * KIB, false},
    {{"gfx8??", "gfx90?", "gfx9-generic"}, 10, 256, 4, 4, 64 * KIB, false},
    {{"gfx101?", "gfx10-1-generic"}, 20, 512, 4, 4, 64 * KIB, true},
    {{"gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201", "gfx12-generic"},
     16,
     768,
     12,
     4,
     64 * KIB,
     true},
    {{"gfx103?", "gfx110?", "gfx115?", "gfx10-3-generic", "gfx11-generic"},
     16,
     512,
     8,
     4,
     64 * KIB,
     true},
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

static unsigned waves_by_vgprs(const Family *family, unsigned scale, uint64_t vgprs)
{
    const uint64_t granules = divide_up(MAX(vgprs, 1), family->vgpr_granule * scale);
    return (unsigned)(family->vgprs / family->vgpr_granule / granules);
}

static unsigned waves_by_sgprs(const Family *family, unsigned sgprs)
{
    if (family->rdna || sgprs <= 80)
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
    if (!family->rdna)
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
    const uint64_t groups_in_lds = unit.lds_bytes / MAX(figures[CK_KERNEL_LDS_BYTES], 1);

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

const char *ck_occupancy_limit_name(CkOccupancyLimit limit)
{
    static const char *const names[] = {
        [CK_LIMIT_VGPRS] = "vgprs",
        [CK_LIMIT_SGPRS] = "sgprs",
        [CK_LIMIT_LDS] = "lds",
        [CK_LIMIT_WORKGROUP] = "workgroup_size",
        [CK_LIMIT_WAVES_PER_EU] = "waves_per_eu",
    };
    return names[limit];
}

#include "profile/metrics/evaluate.h"

#include "stats/summary.h"

#include <math.h>

typedef struct {
    double *each; /* room for one value for each dispatch */
    bool varies;  /* if not, they all have `all` */
    double all;
} Value;

typedef struct {
    const CkDispatches *dispatches;
    const GArray *rows;
    Value *stack;
    size_t height;
    double *room; /* of the whole stack */
} Machine;

static size_t operand_count(CkOp op)
{
    if (op == CK_OP_NUMBER || op == CK_OP_COUNTER)
        return 0;
    if (op == CK_OP_CHOOSE)
        return 3;
    return op < CK_OP_TRUNCATE || op == CK_OP_QUANTILE ? 2 : 1;
}

/* One block serves all steps. Large vectors that came and went would be paged in anew each time. */
static Machine machine_for(const CkFormula *formula, const CkDispatches *dispatches,
                           const GArray *rows)
{
    size_t highest = 1;
    for (size_t i = 0, height = 0; i < formula->steps->len; i++) {
        height = height + 1 - operand_count(g_array_index(formula->steps, CkStep, i).op);
        highest = MAX(highest, height);
    }
    const size_t length = MAX(rows->len, 1);
    const Machine machine = {dispatches, rows, g_new0(Value, highest), 0,
                             g_new(double, highest *length)};
    for (size_t i = 0; i < highest; i++)
        machine.stack[i].each = machine.room + i * length;
    return machine;
}

static void clear_machine(Machine *machine)
{
    g_free(machine->stack);
    g_free(machine->room);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Machine, clear_machine)

static double value_at(const Value *value, size_t index)
{
    return value->varies ? value->each[index] : value->all;
}

static void set_all(Value *value, double number)
{
    value->varies = false;
    value->all = number;
}

static double *spread_out(const Machine *machine, Value *value)
{
    for (guint i = 0; !value->varies && i < machine->rows->len; i++)
        value->each[i] = value->all;
    value->varies = true;
    return value->each;
}

static double round_half_even(double value, double decimals)
{
    const double scale = pow(10, decimals);
    return nearbyint(value * scale) / scale;
}

static double combine(CkOp op, double a, double b)
{
    switch (op) {
    case CK_OP_ADD:
        return a + b;
    case CK_OP_SUBTRACT:
        return a - b;
    case CK_OP_MULTIPLY:
        return a * b;
    case CK_OP_DIVIDE:
        return a / b;
    case CK_OP_MODULO:
        return a - b * floor(a / b);
    case CK_OP_EQUAL:
        return a == b;
    case CK_OP_UNEQUAL:
        return a != b;
    case CK_OP_LESS:
        return a < b;
    case CK_OP_LESS_OR_EQUAL:
        return a <= b;
    case CK_OP_GREATER:
        return a > b;
    case CK_OP_GREATER_OR_EQUAL:
        return a >= b;
    case CK_OP_SMALLER_OF:
        return a < b || isnan(a) ? a : b;
    case CK_OP_LARGER_OF:
        return a > b || isnan(a) ? a : b;
    case CK_OP_ROUND:
        return round_half_even(a, b);
    case CK_OP_NOISE_CLAMP:
        return a < 0 ? 0 : a;
    default:
        return trunc(a);
    }
}

static void combine_values(const Machine *machine, CkOp op, Value *a, Value b)
{
    if (!a->varies && !b.varies) {
        a->all = combine(op, a->all, b.all);
        return;
    }
    double *result = spread_out(machine, a);
    for (guint i = 0; i < machine->rows->len; i++)
        result[i] = combine(op, result[i], value_at(&b, i));
}

static void choose(const Machine *machine, Value *chosen, Value condition, Value otherwise)
{
    double *result = spread_out(machine, chosen);
    for (guint i = 0; i < machine->rows->len; i++)
        if (value_at(&condition, i) == 0)
            result[i] = value_at(&otherwise, i);
}

static double extreme(CkOp op, const double *values, size_t count)
{
    double result = count ? values[0] : NAN;
    for (size_t i = 1; i < count; i++)
        result = combine(op, result, values[i]);
    return result;
}

/* Consumes `value`. */
static double sum_up(const Machine *machine, CkOp op, Value value, double share)
{
    double *values = spread_out(machine, &value);
    const size_t count = ck_drop_nan(values, machine->rows->len);
    switch (op) {
    case CK_OP_SUM:
        return ck_sum(values, count);
    case CK_OP_MINIMUM:
        return extreme(CK_OP_SMALLER_OF, values, count);
    case CK_OP_MAXIMUM:
        return extreme(CK_OP_LARGER_OF, values, count);
    case CK_OP_DEVIATION:
        return ck_standard_deviation(values, count);
    case CK_OP_MEDIAN:
    case CK_OP_QUANTILE:
        ck_sort_numbers(values, count);
        return ck_quantile(values, count, share);
    default:
        return ck_sum(values, count) / (double)count;
    }
}

/* Consumes `value`. */
static double to_number(const Machine *machine, Value value)
{
    return value.varies ? sum_up(machine, CK_OP_MEAN, value, 0) : value.all;
}

static bool load_counter(const Machine *machine, const char *name, Value *value)
{
    const GArray *counter = g_hash_table_lookup(machine->dispatches->counters, name);
    if (!counter)
        return false;
    for (guint i = 0; i < machine->rows->len; i++)
        value->each[i] = g_array_index(counter, double, g_array_index(machine->rows, guint, i));
    value->varies = true;
    return true;
}

/* The result replaces the first operand. */
static void apply(const Machine *machine, CkOp op, Value *operands)
{
    if (op == CK_OP_CHOOSE)
        choose(machine, operands, operands[1], operands[2]);
    else if (op <= CK_OP_TRUNCATE)
        combine_values(machine, op, operands, op == CK_OP_TRUNCATE ? (Value){0} : operands[1]);
    else
        set_all(operands, sum_up(machine, op, *operands,
                                 op == CK_OP_QUANTILE ? to_number(machine, operands[1]) : 0.5));
}

static Value run(Machine *machine, const CkFormula *formula)
{
    for (guint i = 0; i < formula->steps->len; i++) {
        const CkStep *step = &g_array_index(formula->steps, CkStep, i);
        machine->height -= operand_count(step->op);
        Value *top = &machine->stack[machine->height++];
        if (step->op == CK_OP_NUMBER) {
            set_all(top, step->number);
        } else if (step->op != CK_OP_COUNTER) {
            apply(machine, step->op, top);
        } else if (!load_counter(machine, step->counter, top)) {
            set_all(machine->stack, NAN);
            break;
        }
    }
    return machine->stack[0];
}

double ck_evaluate(const CkFormula *formula, const CkDispatches *dispatches, const GArray *rows)
{
    g_auto(Machine) machine = machine_for(formula, dispatches, rows);
    return to_number(&machine, run(&machine, formula));
}

void ck_evaluate_spread(const CkFormula *formula, const CkDispatches *dispatches,
                        const GArray *rows, double spread[CK_SPREAD_VALUES])
{
    g_auto(Machine) machine = machine_for(formula, dispatches, rows);
    Value value = run(&machine, formula);
    double *values = spread_out(&machine, &value);
    const size_t count = ck_drop_nan(values, rows->len);
    ck_sort_numbers(values, count);
    for (int i = 0; i < CK_SPREAD_VALUES; i++)
        spread[i] = ck_quantile(values, count, (double)i / (CK_SPREAD_VALUES - 1));
}

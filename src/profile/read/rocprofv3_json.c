/* rocprofv3's JSON. Dispatches refer to kernels, GPUs and counters by ids, which hold for one
 * process, and whose lists may come before or after them. */
#include "format/json_fields.h"
#include "profile/read/trace_readers.h"

#include <math.h>

/* Each kind of record is followed by its members. */
enum {
    DOCUMENT,
    PROCESSES,
    PROCESS,
    AGENTS,
    SYMBOLS,
    COUNTERS,
    BUFFERS,
    DISPATCHES,
    CALLBACKS,
    COLLECTIONS,
    AGENT,
    AGENT_ID,
    AGENT_HANDLE,
    AGENT_NODE,
    AGENT_ARCH,
    AGENT_MODEL,
    SYMBOL,
    SYMBOL_ID,
    SYMBOL_NAME,
    SYMBOL_MANGLED,
    SYMBOL_VGPRS,
    SYMBOL_AGPRS,
    SYMBOL_SGPRS,
    COUNTER,
    COUNTER_ID,
    COUNTER_HANDLE,
    COUNTER_NAME,
    COLLECTION,
    VALUES,
    VALUE,
    VALUE_COUNTER,
    VALUE_HANDLE,
    VALUE_AMOUNT,
    DISPATCH,
    COLLECTED_DISPATCH, /* has the members of a DISPATCH */
    START,
    END,
    INFO,
    ID,
    KERNEL,
    GPU_ID,
    GPU_HANDLE,
    LDS,
    SCRATCH,
    GRID,
    GRID_X,
    GRID_Y,
    GRID_Z,
    WORKGROUP,
    WORKGROUP_X,
    WORKGROUP_Y,
    WORKGROUP_Z,
    FIELDS,
};

static const CkJsonField fields[FIELDS] = {
    [PROCESSES] = {DOCUMENT, .key = "rocprofiler-sdk-tool"},
    [PROCESS] = {PROCESSES, .key = NULL},
    [AGENTS] = {PROCESS, .key = "agents"},
    [SYMBOLS] = {PROCESS, .key = "kernel_symbols"},
    [COUNTERS] = {PROCESS, .key = "counters"},
    [BUFFERS] = {PROCESS, .key = "buffer_records"},
    [DISPATCHES] = {BUFFERS, .key = "kernel_dispatch"},
    [CALLBACKS] = {PROCESS, .key = "callback_records"},
    [COLLECTIONS] = {CALLBACKS, .key = "counter_collection"},
    [AGENT] = {AGENTS, .key = NULL},
    [AGENT_ID] = {AGENT, .key = "id"},
    [AGENT_HANDLE] = {AGENT_ID, .key = "handle"},
    [AGENT_NODE] = {AGENT, .key = "logical_node_id"},
    [AGENT_ARCH] = {AGENT, .key = "name"},
    [AGENT_MODEL] = {AGENT, .key = "product_name"},
    [SYMBOL] = {SYMBOLS, .key = NULL},
    [SYMBOL_ID] = {SYMBOL, .key = "kernel_id"},
    [SYMBOL_NAME] = {SYMBOL, .key = "formatted_kernel_name"},
    [SYMBOL_MANGLED] = {SYMBOL, .key = "kernel_name"},
    [SYMBOL_VGPRS] = {SYMBOL, .key = "arch_vgpr_count"},
    [SYMBOL_AGPRS] = {SYMBOL, .key = "accum_vgpr_count"},
    [SYMBOL_SGPRS] = {SYMBOL, .key = "sgpr_count"},
    [COUNTER] = {COUNTERS, .key = NULL},
    [COUNTER_ID] = {COUNTER, .key = "id"},
    [COUNTER_HANDLE] = {COUNTER_ID, .key = "handle"},
    [COUNTER_NAME] = {COUNTER, .key = "name"},
    [COLLECTION] = {COLLECTIONS, .key = NULL},
    [VALUES] = {COLLECTION, .key = "records"},
    [VALUE] = {VALUES, .key = NULL},
    [VALUE_COUNTER] = {VALUE, .key = "counter_id"},
    [VALUE_HANDLE] = {VALUE_COUNTER, .key = "handle"},
    [VALUE_AMOUNT] = {VALUE, .key = "value"},
    [DISPATCH] = {DISPATCHES, .key = NULL},
    [COLLECTED_DISPATCH] = {COLLECTION, .key = "dispatch_data", .same_as = DISPATCH},
    [START] = {DISPATCH, .key = "start_timestamp"},
    [END] = {DISPATCH, .key = "end_timestamp"},
    [INFO] = {DISPATCH, .key = "dispatch_info"},
    [ID] = {INFO, .key = "dispatch_id"},
    [KERNEL] = {INFO, .key = "kernel_id"},
    [GPU_ID] = {INFO, .key = "agent_id"},
    [GPU_HANDLE] = {GPU_ID, .key = "handle"},
    [LDS] = {INFO, .key = "group_segment_size"},
    [SCRATCH] = {INFO, .key = "private_segment_size"},
    [GRID] = {INFO, .key = "grid_size"},
    [GRID_X] = {GRID, .key = "x"},
    [GRID_Y] = {GRID, .key = "y"},
    [GRID_Z] = {GRID, .key = "z"},
    [WORKGROUP] = {INFO, .key = "workgroup_size"},
    [WORKGROUP_X] = {WORKGROUP, .key = "x"},
    [WORKGROUP_Y] = {WORKGROUP, .key = "y"},
    [WORKGROUP_Z] = {WORKGROUP, .key = "z"},
};

/* An agent, a kernel's symbol or a counter. */
typedef struct {
    int64_t id;
    char *name;
    char *other_name;   /* an agent's model, or a symbol as it is mangled */
    int64_t numbers[3]; /* an agent's node, or a symbol's registers */
} Entry;

typedef struct {
    CkLaunch launch; /* with the agent's handle for a GPU */
    int64_t kernel;
} Dispatch;

typedef struct {
    guint dispatch; /* index into `collected` */
    int64_t counter;
    double amount;
} Value;

typedef struct {
    CkGpuTrace *trace;
    GHashTable *agents, *symbols, *counters; /* id -> Entry */
    GArray *traced, *collected;              /* of Dispatch */
    GArray *values;

    /* The record in hand. */
    int64_t numbers[FIELDS];
    char *texts[FIELDS];
    guint collection; /* where its dispatch will stand in `collected` */
} Reader;

static void free_entry(void *data)
{
    Entry *entry = data;
    g_free(entry->name);
    g_free(entry->other_name);
    g_free(entry);
}

static GHashTable *new_entries(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_entry);
}

static void forget(Reader *reader, int first, int last)
{
    for (int field = first; field <= last; field++) {
        reader->numbers[field] = -1;
        g_clear_pointer(&reader->texts[field], g_free);
    }
}

static void clear_reader(Reader *reader)
{
    forget(reader, 0, FIELDS - 1);
    g_hash_table_unref(reader->agents);
    g_hash_table_unref(reader->symbols);
    g_hash_table_unref(reader->counters);
    g_array_unref(reader->traced);
    g_array_unref(reader->collected);
    g_array_unref(reader->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, clear_reader)

/* The arguments after `entries` are fields. */
static void keep_entry(Reader *reader, GHashTable *entries, int id, int name, int other_name,
                       int first_number)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){reader->numbers[id], g_strdup(reader->texts[name]),
                     .other_name = g_strdup(reader->texts[other_name])};
    memcpy(entry->numbers, reader->numbers + first_number, sizeof entry->numbers);
    g_hash_table_replace(entries, &entry->id, entry);
    forget(reader, AGENT, COUNTER_NAME);
}

static bool keep_dispatch(Reader *reader, GArray *dispatches, GError **error)
{
    const int64_t *numbers = reader->numbers;
    Dispatch dispatch = {
        {.id = numbers[ID],
         .gpu = numbers[GPU_HANDLE],
         .start = numbers[START],
         .end = numbers[END],
         .grid_counts_threads = true,
         .resources = {{-1, -1, -1, numbers[LDS], numbers[SCRATCH]}}},
        numbers[KERNEL],
    };
    for (int i = 0; i < 3; i++) {
        dispatch.launch.grid[i] = (double)numbers[GRID_X + i];
        dispatch.launch.workgroup[i] = (double)numbers[WORKGROUP_X + i];
    }
    g_array_append_val(dispatches, dispatch);
    forget(reader, START, WORKGROUP_Z);
    return dispatches->len <= CK_MAX_DISPATCHES ||
           ck_fail(error, CK_ERROR_LIMIT, "%s has more than %d dispatches",
                   ck_gpu_trace_file(reader->trace), CK_MAX_DISPATCHES);
}

static void keep_value(Reader *reader)
{
    const char *amount = reader->texts[VALUE_AMOUNT];
    const Value value = {reader->collection, reader->numbers[VALUE_HANDLE],
                         amount ? g_ascii_strtod(amount, NULL) : NAN};
    g_array_append_val(reader->values, value);
    forget(reader, VALUE, VALUE_AMOUNT);
}

static bool add_launch(const Reader *reader, const Dispatch *dispatch, GError **error)
{
    CkLaunch launch = dispatch->launch;
    const Entry *symbol = g_hash_table_lookup(reader->symbols, &dispatch->kernel);
    const Entry *agent = g_hash_table_lookup(reader->agents, &launch.gpu);
    if (symbol) {
        launch.name = symbol->name && *symbol->name ? symbol->name : symbol->other_name;
        memcpy(launch.resources.amounts, symbol->numbers, sizeof symbol->numbers);
    }
    if (agent) {
        launch.gpu = agent->numbers[0] >= 0 ? agent->numbers[0] : launch.gpu;
        ck_gpu_trace_name_gpu(reader->trace, agent->other_name, agent->name);
    }
    return ck_gpu_trace_add(reader->trace, &launch, error);
}

/* A run with both a trace and counters lists a dispatch twice, under one id. */
static bool add_launches(const Reader *reader, GHashTable *rows_by_id, GError **error)
{
    const GArray *lists[] = {reader->traced, reader->collected};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint i = 0; i < lists[list]->len; i++) {
            Dispatch *dispatch = &g_array_index(lists[list], Dispatch, i);
            if (list > 0 && dispatch->launch.id >= 0 &&
                g_hash_table_contains(rows_by_id, &dispatch->launch.id))
                continue;
            const guint row = reader->trace->dispatches->rows->len;
            if (reader->collected->len > 0)
                g_hash_table_insert(rows_by_id, &dispatch->launch.id, GUINT_TO_POINTER(row));
            if (!add_launch(reader, dispatch, error))
                return false;
        }
    }
    return true;
}

static bool end_process(Reader *reader, GError **error)
{
    g_autoptr(GHashTable) rows_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    if (!add_launches(reader, rows_by_id, error))
        return false;
    for (guint i = 0; i < reader->values->len; i++) {
        const Value *value = &g_array_index(reader->values, Value, i);
        const Entry *counter = g_hash_table_lookup(reader->counters, &value->counter);
        if (!counter || !counter->name || value->dispatch >= reader->collected->len)
            continue;
        const Dispatch *dispatch = &g_array_index(reader->collected, Dispatch, value->dispatch);
        const guint row = GPOINTER_TO_UINT(g_hash_table_lookup(rows_by_id, &dispatch->launch.id));
        if (!ck_gpu_trace_count(reader->trace, row, counter->name, value->amount, error))
            return false;
    }
    g_array_set_size(reader->traced, 0);
    g_array_set_size(reader->collected, 0);
    g_array_set_size(reader->values, 0);
    return true;
}

static bool end_record(Reader *reader, int field, GError **error)
{
    if (field == PROCESS)
        return end_process(reader, error);
    if (field == DISPATCH || field == COLLECTED_DISPATCH)
        return keep_dispatch(reader, field == DISPATCH ? reader->traced : reader->collected, error);
    if (field == AGENT)
        keep_entry(reader, reader->agents, AGENT_HANDLE, AGENT_ARCH, AGENT_MODEL, AGENT_NODE);
    else if (field == SYMBOL)
        keep_entry(reader, reader->symbols, SYMBOL_ID, SYMBOL_NAME, SYMBOL_MANGLED, SYMBOL_VGPRS);
    else if (field == COUNTER)
        keep_entry(reader, reader->counters, COUNTER_HANDLE, COUNTER_NAME, COUNTER, COUNTER);
    else if (field == VALUE)
        keep_value(reader);
    return true;
}

static bool take_field(int field, const CkJsonEvent *event, void *data, GError **error)
{
    Reader *reader = data;
    if (event->type == CK_JSON_END)
        return end_record(reader, field, error);
    if (field == COLLECTION)
        reader->collection = reader->collected->len;
    reader->numbers[field] = ck_json_event_fixed(event, 0);
    if (event->type == CK_JSON_STRING || (field == VALUE_AMOUNT && event->type == CK_JSON_NUMBER)) {
        g_free(reader->texts[field]);
        reader->texts[field] = g_strndup(event->text, event->length);
    }
    return true;
}

bool ck_read_rocprofv3_json(const char *path, CkGpuTrace *trace, GError **error)
{
    static const CkJsonFormat format = {fields, FIELDS, DOCUMENT, take_field};
    g_auto(Reader) reader = {
        .trace = trace,
        .agents = new_entries(),
        .symbols = new_entries(),
        .counters = new_entries(),
        .traced = g_array_new(FALSE, FALSE, sizeof(Dispatch)),
        .collected = g_array_new(FALSE, FALSE, sizeof(Dispatch)),
        .values = g_array_new(FALSE, FALSE, sizeof(Value)),
    };
    forget(&reader, 0, FIELDS - 1);
    trace->format = "rocprofv3 JSON";
    return ck_json_fields_read(path, &format, &reader, error);
}

#include "format/yaml_write.h"

#include "format/yaml_scalar.h"

#include <yaml.h>

enum {
    PYYAML_WIDTH = 80,
    UNLIMITED_WIDTH = -1,
};

/* Appending never fails, and text that was read is valid, so only memory can run out. */
static void emit(yaml_emitter_t *emitter, yaml_event_t *event, int initialised)
{
    if (!initialised || !yaml_emitter_emit(emitter, event))
        g_error("cannot write YAML: %s", emitter->problem ? emitter->problem : "out of memory");
}

static void emit_scalar(yaml_emitter_t *emitter, const CkYaml *node)
{
    const bool blank = node->type == CK_YAML_NULL && node->length == 0;
    const char *text = blank ? "null" : node->text;
    const bool plain = node->style == CK_YAML_PLAIN && ck_yaml_resolve(text) == node->type;
    const bool is_string = node->type == CK_YAML_STRING;
    yaml_event_t event;
    emit(emitter, &event,
         yaml_scalar_event_initialize(
             &event, NULL, plain || is_string ? NULL : (const yaml_char_t *)ck_yaml_tag(node->type),
             (const yaml_char_t *)text, (int)(blank ? strlen(text) : node->length), plain,
             is_string, plain ? YAML_PLAIN_SCALAR_STYLE : YAML_SINGLE_QUOTED_SCALAR_STYLE));
}

static void emit_node(yaml_emitter_t *emitter, const CkYaml *node)
{
    const bool flow = node->style == CK_YAML_FLOW;
    yaml_event_t event;
    if (node->type == CK_YAML_LIST) {
        emit(emitter, &event,
             yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                                  flow ? YAML_FLOW_SEQUENCE_STYLE
                                                       : YAML_BLOCK_SEQUENCE_STYLE));
        for (size_t i = 0; i < node->length; i++)
            emit_node(emitter, node->items[i]);
        emit(emitter, &event, yaml_sequence_end_event_initialize(&event));
    } else if (node->type == CK_YAML_MAP) {
        emit(emitter, &event,
             yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
                                                 flow ? YAML_FLOW_MAPPING_STYLE
                                                      : YAML_BLOCK_MAPPING_STYLE));
        for (size_t i = 0; i < 2 * (size_t)node->length; i++)
            emit_node(emitter, node->items[i]);
        emit(emitter, &event, yaml_mapping_end_event_initialize(&event));
    } else {
        emit_scalar(emitter, node);
    }
}

static int append_output(void *text, unsigned char *bytes, size_t length)
{
    g_string_append_len(text, (const char *)bytes, (gssize)length);
    return true;
}

static void append_document(GString *text, const CkYaml *root, int width)
{
    yaml_emitter_t emitter;
    yaml_event_t event;
    if (!yaml_emitter_initialize(&emitter))
        g_error("out of memory");
    yaml_emitter_set_output(&emitter, append_output, text);
    yaml_emitter_set_width(&emitter, width);
    emit(&emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
    emit(&emitter, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true));
    emit_node(&emitter, root);
    emit(&emitter, &event, yaml_document_end_event_initialize(&event, true));
    emit(&emitter, &event, yaml_stream_end_event_initialize(&event));
    yaml_emitter_delete(&emitter);
}

void ck_yaml_append(GString *text, const CkYaml *root)
{
    append_document(text, root, PYYAML_WIDTH);
}

void ck_yaml_append_unwrapped(GString *text, const CkYaml *root)
{
    append_document(text, root, UNLIMITED_WIDTH);
}

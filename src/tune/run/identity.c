#include "tune/run/identity.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "project/git.h"
#include "tune/image/contract.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONE_PROGRAM "program:"

enum {
    DIGEST_LENGTH = 16,
    PACKAGE_DEPTH = 3,
};

void ck_identity_clear(CkTunerIdentity *identity)
{
    g_free(identity->name);
    g_free(identity->commit);
    g_free(identity->source);
    g_free(identity->client);
    *identity = (CkTunerIdentity){0};
}

CkTunerIdentity ck_identity_copy(const CkTunerIdentity *identity)
{
    return (CkTunerIdentity){g_strdup(identity->name), g_strdup(identity->commit),
                             g_strdup(identity->source), g_strdup(identity->client)};
}

CkTunerIdentity ck_identity_read(const CkJson *object)
{
    return (CkTunerIdentity){g_strdup(ck_json_string(object, "tuner")),
                             g_strdup(ck_json_string(object, "commit")),
                             g_strdup(ck_json_string(object, "source_digest")),
                             g_strdup(ck_json_string(object, "client_digest"))};
}

void ck_identity_write(const CkTunerIdentity *identity, CkJson *object)
{
    ck_json_add_string(object, "tuner", identity->name);
    ck_json_add_string(object, "commit", identity->commit);
    ck_json_add_string(object, "source_digest", identity->source);
    ck_json_add_string(object, "client_digest", identity->client);
}

static void add_bytes(GChecksum *sum, const char *path, off_t start, size_t most)
{
    g_auto(CkFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    guchar chunk[65536];
    for (size_t done = 0; done < most;) {
        const ssize_t got = TEMP_FAILURE_RETRY(
            pread(fd, chunk, MIN(sizeof chunk, most - done), start + (off_t)done));
        if (got <= 0)
            return;
        g_checksum_update(sum, chunk, got);
        done += got;
    }
}

static char *finish(GChecksum *sum, const char *prefix)
{
    return g_strdup_printf("%s%.*s", prefix, DIGEST_LENGTH, g_checksum_get_string(sum));
}

static char *digest_file(const char *path)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_bytes(sum, path, 0, G_MAXSIZE);
    return finish(sum, "");
}

/* What Tensile makes kernels from: its Python, and the files in two folders. People keep configs
 * and results in the package too. */
static void add_package(GChecksum *sum, const char *dir, int depth)
{
    const bool all_count =
        depth == 1 && (g_str_has_suffix(dir, "/Source") || g_str_has_suffix(dir, "/CustomKernels"));
    g_autoptr(GPtrArray) names = ck_dir_list(dir, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (*name == '.' || g_str_equal(name, "Tests") || g_str_equal(name, "Configs"))
            continue;
        g_autofree char *path = g_build_filename(dir, name, NULL);
        if (ck_is_dir(path) && depth < PACKAGE_DEPTH) {
            add_package(sum, path, depth + 1);
        } else if (ck_is_file(path) && (all_count || g_str_has_suffix(name, ".py"))) {
            g_checksum_update(sum, (const guchar *)name, (gssize)strlen(name) + 1);
            add_bytes(sum, path, 0, G_MAXSIZE);
        }
    }
}

static char *digest_source(const char *program, const char *module)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_bytes(sum, program, 0, G_MAXSIZE);
    if (module)
        add_bytes(sum, module, 0, G_MAXSIZE);
    g_autofree char *real = ck_path_resolve(program, NULL);
    g_autofree char *bin = g_path_get_dirname(real);
    g_autofree char *package = g_path_get_dirname(bin);
    if (!ck_dir_has(package, "__init__.py"))
        return finish(sum, LONE_PROGRAM);
    add_package(sum, package, 0);
    return finish(sum, "tree:");
}

CkTunerIdentity ck_identity_of_program(const char *program, const char *module, const char *client)
{
    return (CkTunerIdentity){g_strdup(program), ck_git_commit_of(program),
                             digest_source(program, module), client ? digest_file(client) : NULL};
}

CkTunerIdentity ck_identity_of_image_file(const char *path)
{
    struct stat info = {0};
    stat(path, &info);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(info.st_mtime);
    g_autofree char *written = time ? g_date_time_format_iso8601(time) : g_strdup("?");
    CkTunerIdentity identity = {
        g_strdup_printf("image file of %jd bytes from %s", (intmax_t)info.st_size, written)};
    if (S_ISDIR(info.st_mode)) {
        g_autofree char *program = g_build_filename(path, "Tensile/bin/Tensile", NULL);
        g_autofree char *client = g_build_filename(path, CK_TUNE_CLIENT, NULL);
        identity.source = digest_source(program, NULL);
        identity.client = digest_file(client);
        return identity;
    }
    /* Every format has an id, a time of making or its layers' digests at one end. */
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)&info.st_size, sizeof info.st_size);
    add_bytes(sum, path, 0, CK_MIB);
    add_bytes(sum, path, MAX(info.st_size - (off_t)CK_MIB, 0), CK_MIB);
    identity.source = finish(sum, "image:");
    return identity;
}

const char *ck_identity_difference(const CkTunerIdentity *a, const CkTunerIdentity *b)
{
    /* A node may have no git to ask. */
    const bool other_commit = a->commit && b->commit && !g_str_equal(a->commit, b->commit);
    if (!a->source || !b->source)
        return other_commit || g_strcmp0(a->name, b->name) != 0 ? "Tensile" : NULL;
    /* Only the commit speaks for what a lone program, such as a site's script, goes on to run. */
    if (!g_str_equal(a->source, b->source) ||
        (other_commit && g_str_has_prefix(a->source, LONE_PROGRAM)))
        return "Tensile";
    return g_strcmp0(a->client, b->client) != 0 ? "the benchmark client" : NULL;
}

char *ck_identity_describe(const CkTunerIdentity *identity)
{
    return identity->commit ? g_strdup_printf("%s (commit %.12s)", identity->name, identity->commit)
                            : g_strdup(identity->name);
}

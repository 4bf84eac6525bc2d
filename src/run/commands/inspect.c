#include <inttypes.h>

#include "base/files.h"
#include "run/context.h"
#include "run/folder.h"
#include "run/snapshot.h"
#include "store/store.h"

static json_t *contents_of(const hm_store_entry *entries, int count) {
    json_t *contents = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(contents, json_pack("{ss ss so}", "name", entries[i].name, "type", entries[i].type,
                                                  "shape", hm_json_shape(&entries[i].shape)));
    return contents;
}

static hm_status examine(hm_arena *arena, const char *path, bool lists_contents, json_t **result, hm_error *error) {
    hm_store *store = NULL;
    const hm_store_entry *entries = NULL;
    int count = 0;
    hm_status status = hm_store_open(path, &store, error);
    if (status == HM_OK) status = hm_store_verify(store, arena, &entries, &count, error);
    hm_store_close(store);
    HM_TRY(status);
    hm_snapshot snapshot;
    hm_model model;
    uint64_t digest = 0;
    HM_TRY(hm_snapshot_read(arena, path, &snapshot, error));
    HM_TRY(hm_snapshot_read_model(arena, path, &snapshot, &model, error));
    HM_TRY(hm_model_digest(&model, &digest, error));
    *result = json_pack("{so sb ss so sI sI ss so*}", "file", hm_json_path(path), "sound", true, "kind",
                        snapshot.has_state ? "checkpoint" : "model", "name", hm_json_path(snapshot.job.name), "update",
                        (json_int_t)snapshot.position.update, "format", (json_int_t)snapshot.format, "digest",
                        hm_format(arena, "%016" PRIx64, digest), "contents",
                        lists_contents ? contents_of(entries, count) : NULL);
    return HM_OK;
}

static hm_status inspect_file(const hm_context *context, const char *path, bool lists_contents, int *unsound,
                              hm_error *error) {
    hm_arena arena = {0};
    json_t *result = NULL;
    if (examine(&arena, path, lists_contents, &result, error) != HM_OK) {
        result =
            json_pack("{so sb so}", "file", hm_json_path(path), "sound", false, "fault", hm_json_path(error->message));
        ++*unsound;
    }
    hm_arena_free(&arena);
    return hm_deliver(context, result, hm_describe_file, error);
}

static hm_status inspect_folder(const hm_context *context, hm_arena *arena, const char *run, int *unsound,
                                hm_error *error) {
    const hm_folder folder = hm_folder_at(arena, run);
    const char *const directories[] = {folder.archive, folder.checkpoints};
    int files = hm_exists(folder.model);
    if (files) HM_TRY(inspect_file(context, folder.model, true, unsound, error));
    if (hm_exists(folder.best)) HM_TRY(inspect_file(context, folder.best, false, unsound, error));
    for (size_t d = 0; d < HM_COUNT(directories); d++) {
        hm_updates saved;
        HM_TRY(hm_list_updates(arena, directories[d], &saved, error));
        for (int i = 0; i < saved.count; i++, files++)
            HM_TRY(
                inspect_file(context, hm_file_of_update(arena, directories[d], saved.items[i]), false, unsound, error));
    }
    return files ? HM_OK : hm_fail(error, HM_BAD_INPUT, "%s: holds no model and no checkpoint", run);
}

static hm_status inspect(const hm_context *context, const char *run, hm_error *error) {
    if (!hm_exists(run)) return hm_fail(error, HM_BAD_INPUT, "%s: no such run folder or file", run);
    hm_arena arena = {0};
    int unsound = 0;
    const hm_status status = hm_is_folder(run) ? inspect_folder(context, &arena, run, &unsound, error)
                                               : inspect_file(context, run, true, &unsound, error);
    hm_arena_free(&arena);
    if (status != HM_OK || !unsound) return status;
    return hm_fail(error, HM_BAD_INPUT, "%s: %d %s not sound", run, unsound, unsound == 1 ? "file is" : "files are");
}

hm_status hm_inspect(hm_context *context, const char *run, hm_error *error) {
    return hm_on_root(context, inspect(context, run, error), error);
}

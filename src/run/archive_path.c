#include "run/archive_path.h"

#include <string.h>

#include "run/folder.h"
#include "run/snapshot.h"

static hm_status load(const hm_path *path, int index, hm_model *model, hm_error *error) {
    const hm_archive_path *self = (const hm_archive_path *)path;
    const hm_cluster alone = hm_cluster_alone();
    hm_arena scratch = {0};
    const char *file = hm_file_of_update(&scratch, self->directory, self->updates[index]);
    hm_status status = hm_snapshot_restore(&alone, file, &model->arrays, error);
    if (status == HM_OK && !hm_model_refresh(model))
        status = hm_fail(error, HM_BAD_INPUT, "%s: a parameter is not finite", file);
    hm_arena_free(&scratch);
    return status;
}

hm_status hm_archive_path_find(hm_arena *arena, const char *directory, int64_t update, hm_archive_path *found,
                               hm_error *error) {
    hm_updates archived = {0};
    if (directory) HM_TRY(hm_list_updates(arena, directory, &archived, error));
    while (archived.count && archived.items[archived.count - 1] >= update) archived.count--;
    *found = (hm_archive_path){{.count = archived.count, .load = load}, directory, archived.items};
    return HM_OK;
}

hm_status hm_archive_path_share(const hm_context *context, hm_arena *arena, hm_archive_path *found, hm_error *error) {
    hm_cluster_broadcast(&context->cluster, &found->path.count, sizeof found->path.count);
    const size_t bytes = (size_t)found->path.count * sizeof *found->updates;
    int64_t *updates = HM_NEW(arena, int64_t, found->path.count);
    HM_TRY(hm_agree(context, hm_arena_check(arena, error), error));
    if (bytes && hm_is_root(context)) memcpy(updates, found->updates, bytes);
    hm_cluster_broadcast(&context->cluster, updates, bytes);
    found->updates = updates;
    return HM_OK;
}

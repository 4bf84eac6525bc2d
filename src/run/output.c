#include "run/output.h"

#include <sys/stat.h>

#include "base/files.h"
#include "data/readers/file_set.h"
#include "data/readers/files_behind.h"
#include "store/store.h"

static bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool is_model_or_checkpoint(const char *path) {
    hm_store *store = NULL;
    hm_error ignored;
    const bool opens = hm_exists(path) && hm_store_open(path, &store, &ignored) == HM_OK;
    hm_store_close(store);
    return opens;
}

hm_status hm_check_output_name(const char *path, hm_error *error) {
    if (!path) return hm_fail(error, HM_BAD_INPUT, "name the file to write with -o");
    if (is_model_or_checkpoint(path))
        return hm_fail(error, HM_BAD_INPUT, "%s: holds a model, which the result would overwrite", path);
    return HM_OK;
}

/* A path with a variable that is not set stands for no file. */
static void add_files(hm_words *files, const char *written) {
    const char *path = NULL;
    hm_error unset;
    if (written && hm_source_path(files->arena, &(hm_source){.file = written}, &path, &unset) == HM_OK)
        hm_add_files_behind(files, path);
}

static bool stands_for(hm_arena *arena, const hm_source *source, const char *path) {
    hm_words files = {.arena = arena};
    add_files(&files, source->file);
    add_files(&files, source->options.names);
    for (int i = 0; i < files.count; i++)
        if (same_file(path, files.items[i])) return true;
    return false;
}

hm_status hm_check_not_overwritten(hm_arena *arena, const char *path, hm_sources sources, hm_error *error) {
    for (int i = 0; hm_exists(path) && i < sources.count; i++)
        if (stands_for(arena, &sources.items[i], path))
            return hm_fail(error, HM_BAD_INPUT, "%s: holds the data of %s, which the result would overwrite", path,
                           sources.items[i].place);
    return hm_arena_check(arena, error);
}

static hm_status check_data_is_spared(hm_arena *arena, const hm_saved *saved, const char *path, hm_error *error) {
    hm_sources sources = {0};
    hm_sources_add_job(arena, &sources, &saved->job);
    hm_sources_add_job(arena, &sources, &saved->snapshot.job);
    for (int i = 0; saved->data.rows && i < saved->data.layer_count; i++)
        if (saved->data.matrices[i]) hm_sources_add(arena, &sources, saved->data.matrices[i]->source);
    return hm_check_not_overwritten(arena, path, sources, error);
}

static hm_status open_writer(const hm_saved *saved, const char *path, const hm_result *result, hm_writer **writer,
                             hm_error *error) {
    HM_TRY(hm_check_output_name(path, error));
    hm_arena scratch = {0};
    const hm_status status = check_data_is_spared(&scratch, saved, path, error);
    hm_arena_free(&scratch);
    return status == HM_OK ? hm_writer_open(path, result, writer, error) : status;
}

hm_status hm_check_output(const hm_context *context, const hm_saved *saved, const char *path, const hm_result *result,
                          hm_error *error) {
    hm_writer *writer = NULL;
    const hm_status status = hm_on_root(context, open_writer(saved, path, result, &writer, error), error);
    hm_writer_close(writer);
    return status;
}

static hm_status write_rows(const hm_context *context, hm_arena *arena, hm_writer *writer, const char *path,
                            hm_producer *producer, hm_error *error) {
    const hm_cluster *cluster = &context->cluster;
    const hm_result *result = &producer->result;
    const int64_t total = result->shape.size[0], round_rows = hm_min(total, (int64_t)HM_SLAB_ROWS * cluster->size);
    const size_t row_bytes = (size_t)hm_shape_product(&result->shape, 1) * hm_scalar_size(result->type);
    void *mine = hm_alloc(arena, HM_SLAB_ROWS, row_bytes);
    void *all = hm_alloc(arena, writer ? (size_t)round_rows : 0, row_bytes);
    HM_TRY(hm_agree(context, hm_arena_check(arena, error), error));
    for (int64_t first = 0; first < total; first += round_rows) {
        const int64_t count = hm_min(round_rows, total - first);
        const hm_range share = hm_cluster_share(cluster, count);
        hm_status status = producer->produce(producer, (hm_range){first + share.first, share.count}, mine, error);
        hm_cluster_gather(cluster, mine, all, count, row_bytes);
        if (status == HM_OK && writer) status = hm_writer_append(writer, all, count, error);
        if (status == HM_OK && hm_wants_to_stop(context) && first + count < total)
            status = hm_stopped_before_writing(path, error);
        HM_TRY(hm_agree(context, status, error));
        hm_show_progress(context, &(hm_progress){producer->task, first + count, total, ""});
    }
    return hm_on_root(context, hm_writer_commit(writer, error), error);
}

/* A picture or volume that is given alone has no id, which would keep it from pairing with other inputs. In a result,
 * its name says what the rows came from. */
static hm_strings id_of_lone_file(hm_arena *arena, const hm_dataset *data) {
    hm_words paths = {.arena = arena};
    for (int i = 0; data->rows && i < data->layer_count; i++)
        if (data->matrices[i]) hm_words_add(&paths, data->matrices[i]->path);
    if (paths.count != 1 || hm_names_several_files(*paths.items) || !hm_is_picture_or_volume(*paths.items))
        return (hm_strings){0};
    return hm_ids_of_files(arena, &(hm_file_set){.paths = {paths.items, 1}});
}

hm_status hm_write_output(const hm_context *context, const hm_saved *saved, const char *path, hm_producer *producer,
                          hm_error *error) {
    hm_arena arena = {0};
    hm_writer *writer = NULL;
    hm_result result = producer->result;
    if (!result.ids.count) result.ids = id_of_lone_file(&arena, &saved->data);
    hm_status status = hm_on_root(context, open_writer(saved, path, &result, &writer, error), error);
    if (status == HM_OK) status = write_rows(context, &arena, writer, path, producer, error);
    if (status == HM_OK) hm_note(context, "wrote %s", path);
    hm_writer_close(writer);
    hm_arena_free(&arena);
    return status;
}

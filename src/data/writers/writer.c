#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/formulas.h"
#include "data/writers/format.h"

static const struct {
    const char *extension;
    const hm_writer_format *format;
} FORMATS[] = {{".npy", &hm_writer_npy},  {".h5", &hm_writer_hdf5},  {".hdf5", &hm_writer_hdf5},
               {".csv", &hm_writer_csv},  {".png", &hm_writer_png},  {".fasta", &hm_writer_fasta},
               {".fa", &hm_writer_fasta}, {".txt", &hm_writer_words}};

static hm_status cannot_write(const hm_writer *writer, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: cannot write: %s", writer->path, strerror(errno));
}

/* A failure of the file is the cause of any other. */
static hm_status checked(const hm_writer *writer, hm_status status, hm_error *error) {
    return writer->file && ferror(writer->file) ? cannot_write(writer, error) : status;
}

hm_status hm_writer_create_file(hm_writer *writer, hm_error *error) {
    HM_TRY(hm_draft_begin(&writer->draft, writer->path, error));
    writer->file = fopen(writer->draft.draft, "wbe");
    return writer->file ? HM_OK : cannot_write(writer, error);
}

/* A line that starts with # could pass for a comment. */
void hm_writer_put_text(const hm_writer *writer, const char *text, const char *suffix, const char *separators) {
    const bool quoted = strpbrk(text, ",;\"\t\r\n") || strpbrk(text, separators) || *text == '#';
    if (quoted) fputc('"', writer->file);
    if (hm_is_like_a_formula(text)) fputc('\'', writer->file);
    for (const char *c = text; *c; c++) {
        if (*c == '"') fputc('"', writer->file);
        fputc(*c, writer->file);
    }
    fprintf(writer->file, "%s%s", suffix, quoted ? "\"" : "");
}

bool hm_is_file_of_words(const char *path) { return path && hm_ends_with(path, ".txt"); }

static hm_status open_by_name(hm_writer *writer, const char *path, hm_error *error) {
    const hm_result *result = &writer->result;
    if (result->ids.count && result->shape.size[0] % result->ids.count != 0)
        return hm_fail(error, HM_FAILED, "%s: %d ids do not fit %" PRId64 " rows", path, result->ids.count,
                       result->shape.size[0]);
    writer->path = hm_format(&writer->arena, "%s", path);
    HM_TRY(hm_arena_check(&writer->arena, error));
    const char *extensions = "";
    for (size_t i = 0; i < HM_COUNT(FORMATS); i++) {
        if (hm_ends_with(path, FORMATS[i].extension)) {
            writer->format = FORMATS[i].format;
            return checked(writer, writer->format->open(writer, error), error);
        }
        extensions = hm_format(&writer->arena, "%s%s%s", extensions, i ? ", " : "", FORMATS[i].extension);
    }
    return hm_fail(error, HM_BAD_INPUT, "%s: unknown format; the name must end in one of %s", path, extensions);
}

hm_status hm_writer_open(const char *path, const hm_result *result, hm_writer **writer, hm_error *error) {
    *writer = calloc(1, sizeof **writer);
    if (!*writer) return hm_out_of_memory(error);
    (*writer)->result = *result;
    (*writer)->columns = hm_shape_product(&result->shape, 1);
    const hm_status status = open_by_name(*writer, path, error);
    if (status != HM_OK) {
        hm_writer_close(*writer);
        *writer = NULL;
    }
    return status;
}

static hm_status wrong_row_count(const hm_writer *writer, int64_t rows, hm_error *error) {
    return hm_fail(error, HM_FAILED, "%s: %" PRId64 " rows were given for a result of %" PRId64, writer->path, rows,
                   writer->result.shape.size[0]);
}

hm_status hm_writer_append(hm_writer *writer, const void *values, int64_t rows, hm_error *error) {
    if (rows < 0 || rows > writer->result.shape.size[0] - writer->rows_written)
        return wrong_row_count(writer, writer->rows_written + rows, error);
    if (rows > 0) HM_TRY(checked(writer, writer->format->append(writer, values, rows, error), error));
    writer->rows_written += rows;
    return HM_OK;
}

hm_status hm_writer_commit(hm_writer *writer, hm_error *error) {
    if (writer->rows_written != writer->result.shape.size[0])
        return wrong_row_count(writer, writer->rows_written, error);
    HM_TRY(checked(writer, writer->format->finish ? writer->format->finish(writer, error) : HM_OK, error));
    if (!writer->file) return HM_OK;
    const bool closed = fclose(writer->file) == 0;
    writer->file = NULL;
    return closed ? hm_draft_publish(&writer->draft, error) : cannot_write(writer, error);
}

void hm_writer_close(hm_writer *writer) {
    if (!writer) return;
    if (writer->format && writer->format->close) writer->format->close(writer);
    if (writer->file) fclose(writer->file);
    hm_draft_discard(&writer->draft);
    hm_arena_free(&writer->arena);
    free(writer);
}

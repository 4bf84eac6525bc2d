#include "data/pairing.h"

#include <xxhash.h>

#include "data/splits.h"

/* An input's rows, by class. */
typedef struct {
    int32_t *classes; /* of each row */
    uint64_t hash;    /* of those */
    int32_t *rows;    /* sorted by class */
    int64_t *starts;  /* of each class among them, and then their end */
} deck;

static int longest_input(const hm_dataset *data) {
    int longest = 0;
    for (int layer = 1; layer < data->layer_count; layer++)
        if (data->matrices[layer] && data->matrices[layer]->file_rows > data->matrices[longest]->file_rows)
            longest = layer;
    return longest;
}

void hm_pairing_begin(hm_dataset *data) {
    const hm_matrix *longest = data->matrices[longest_input(data)];
    data->rows = data->records = longest->file_rows;
    data->ids = longest->ids;
    data->is_paired_by_class = true;
}

static hm_status read_deck(hm_arena *scratch, const hm_source *source, const hm_matrix *matrix, hm_dictionary *names,
                           deck *self, hm_error *error) {
    self->classes = HM_NEW(scratch, int32_t, matrix->file_rows);
    HM_TRY(hm_arena_check(scratch, error));
    HM_TRY(hm_classes_read(source, &(hm_dataset){.ids = matrix->ids}, matrix->file_rows, names, self->classes, error));
    self->hash = XXH3_64bits(self->classes, (size_t)matrix->file_rows * sizeof *self->classes);
    return HM_OK;
}

static hm_status sort_deck(hm_arena *scratch, int64_t rows, int classes, deck *self, hm_error *error) {
    self->rows = HM_NEW(scratch, int32_t, rows);
    self->starts = HM_NEW(scratch, int64_t, classes + 1);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t row = 0; row < rows; row++) self->starts[self->classes[row]]++;
    for (int each = 0; each < classes; each++) self->starts[each + 1] += self->starts[each];
    for (int64_t row = rows - 1; row >= 0; row--) self->rows[--self->starts[self->classes[row]]] = (int32_t)row;
    return HM_OK;
}

static int64_t class_size(const deck *self, int which) { return self->starts[which + 1] - self->starts[which]; }

static hm_status check_class(const deck *decks, const hm_feed *feeds, int count, int which, const char *name,
                             hm_error *error) {
    int has = 0;
    while (!class_size(&decks[has], which)) has++;
    for (int layer = 0; layer < count; layer++)
        if (!class_size(&decks[layer], which))
            return hm_fail(error, HM_BAD_INPUT,
                           "%s: \"%s\" has no row of the class \"%s\", which \"%s\" has, so they cannot be paired",
                           feeds[layer].classes.place, feeds[layer].layer, name, feeds[has].layer);
    return HM_OK;
}

/* To the records of one class. Returns how many different rows they got. */
static int64_t deal(const deck *from, const deck *records, int which, hm_key key, int32_t *join) {
    const int64_t size = class_size(from, which), wanted = class_size(records, which);
    const hm_key of_class = hm_key_at(hm_key_at(key, (int64_t)(from->hash >> 1)), which);
    for (int64_t i = 0; i < wanted; i++) {
        const int64_t place =
            from->hash == records->hash ? i : hm_permute(hm_key_at(of_class, i / size), size, i % size);
        join[records->rows[records->starts[which] + i]] = from->rows[from->starts[which] + place];
    }
    return hm_min(size, wanted);
}

static hm_status pair(hm_arena *scratch, const hm_dataset *data, const hm_feed *feeds, int count, hm_key key,
                      int32_t *const *joins, int64_t *used, hm_error *error) {
    hm_dictionary names = {.words.arena = scratch};
    deck *decks = HM_NEW(scratch, deck, count);
    HM_TRY(hm_arena_check(scratch, error));
    for (int layer = 0; layer < count; layer++)
        HM_TRY(read_deck(scratch, &feeds[layer].classes, data->matrices[layer], &names, &decks[layer], error));
    for (int layer = 0; layer < count; layer++) {
        HM_TRY(sort_deck(scratch, data->matrices[layer]->file_rows, names.words.count, &decks[layer], error));
        used[layer] = 0;
    }
    const deck *records = &decks[longest_input(data)];
    for (int which = 0; which < names.words.count; which++) {
        HM_TRY(check_class(decks, feeds, count, which, names.words.items[which], error));
        for (int layer = 0; layer < count; layer++)
            used[layer] += deal(&decks[layer], records, which, key, joins[layer]);
    }
    return HM_OK;
}

hm_status hm_pair_by_class(const hm_dataset *data, const hm_feed *feeds, int count, hm_key key, int32_t *const *joins,
                           int64_t *used, hm_error *error) {
    hm_arena scratch = {0};
    const hm_status status = pair(&scratch, data, feeds, count, key, joins, used, error);
    hm_arena_free(&scratch);
    return status;
}

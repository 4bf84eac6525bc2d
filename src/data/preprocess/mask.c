/* Keeps the values where any volume of a file is not 0, as a vector. */
#include <string.h>

#include "data/preprocess/space.h"
#include "data/source.h"

static void allocate(hm_arena *arena, hm_step *step) {
    hm_step_add_array(arena, step, 0, (hm_step_array){"mask", HM_UINT8, step->in, NULL});
}

static hm_shape without_first_axis(const hm_shape *shape) {
    hm_shape rest = {.axes = shape->axes - 1};
    memcpy(rest.size, shape->size + 1, (size_t)rest.axes * sizeof *rest.size);
    return rest;
}

/* The axes of a row that a volume lies on: all, or the spatial ones. None if it does not fit. */
static hm_range axes_covered(const hm_shape *volume, const hm_shape *row) {
    const hm_shape flat = {1, {hm_shape_product(volume, 0)}};
    const bool either_flat = row->axes == 1 || hm_same_sizes(volume, &flat);
    if (hm_same_sizes(volume, row) || (either_flat && flat.size[0] == hm_shape_product(row, 0)))
        return (hm_range){0, row->axes};
    const hm_range spatial = hm_spatial_axes(row);
    hm_shape space = {.axes = (int)spatial.count};
    memcpy(space.size, row->size + spatial.first, (size_t)space.axes * sizeof *space.size);
    return hm_same_sizes(volume, &space) ? spatial : (hm_range){0};
}

/* Whether a mask can be taken through a step along with the values. */
static bool can_follow(const hm_step *step) {
    return step->type->moves || (!step->type->cut && !step->type->multiplies);
}

typedef struct {
    const hm_step *step; /* whose input the mask is in the shape of */
    hm_range axes;
    int64_t file_rows; /* in a volume */
} placement;

/* The whole array may be one volume, as an array of rows and columns is. */
static bool place(const hm_shape *array, const hm_step *step, placement *placed) {
    const hm_shape row = without_first_axis(array);
    *placed = (placement){step, axes_covered(&row, &step->in), 1};
    if (!placed->axes.count) *placed = (placement){step, axes_covered(array, &step->in), array->size[0]};
    return placed->axes.count;
}

static hm_status find_placement(const hm_step *step, const hm_step *first, const hm_shape *array, placement *placed,
                                hm_error *error) {
    for (const hm_step *earlier = step; earlier > first;)
        if (!can_follow(--earlier)) first = step;
    if (place(array, step, placed) || place(array, first, placed)) return HM_OK;
    const bool differs = !hm_same_sizes(&first->in, &step->in);
    return hm_fail(error, HM_BAD_INPUT, "its shape is %s, but a row here is %s%s%s", hm_show_sizes(array).text,
                   hm_show_sizes(&step->in).text, differs ? ", and in the file " : "",
                   differs ? hm_show_sizes(&first->in).text : "");
}

/* Sets `inside`, a row of the placement's step, to 1 wherever a volume is neither 0 nor NaN. */
static hm_status unite(hm_arena *scratch, hm_reader *reader, const placement *placed, float *inside, hm_error *error) {
    const hm_shape *array = hm_reader_shape(reader), *row = &placed->step->in;
    const int64_t count = placed->file_rows * hm_shape_product(array, 1), values = hm_shape_product(row, 0);
    const int64_t after = hm_shape_product(row, (int)(placed->axes.first + placed->axes.count));
    float *volume = HM_NEW(scratch, float, count), *united = HM_NEW(scratch, float, count);
    HM_TRY(hm_arena_check(scratch, error));
    for (int64_t done = 0; done < array->size[0]; done += placed->file_rows) {
        HM_TRY(hm_reader_next(reader, volume, placed->file_rows, error));
        for (int64_t i = 0; i < count; i++) united[i] = hm_or_zero(volume[i]) != 0 ? 1 : united[i];
    }
    for (int64_t i = 0; i < values; i++) inside[i] = united[i / after % count];
    return HM_OK;
}

static hm_status read_from(hm_arena *scratch, hm_reader *reader, hm_step *step, const hm_step *first, hm_error *error) {
    placement placed;
    if (find_placement(step, first, hm_reader_shape(reader), &placed, error) != HM_OK) {
        hm_error_prefix(error, "%s", hm_reader_path(reader));
        return HM_BAD_INPUT;
    }
    float *inside = HM_NEW(scratch, float, hm_step_inputs(placed.step));
    HM_TRY(unite(scratch, reader, &placed, inside, error));
    for (const hm_step *earlier = placed.step; earlier < step; earlier++) {
        if (!earlier->type->moves) continue;
        const hm_step_rows row = {.from = inside,
                                  .to = HM_NEW(scratch, float, hm_step_outputs(earlier)),
                                  .rows = 1,
                                  .room = hm_alloc(scratch, hm_step_room(earlier), 1)};
        HM_TRY(hm_arena_check(scratch, error));
        earlier->type->apply(earlier, &row);
        inside = row.to;
    }
    uint8_t *mask = step->arrays[0].values;
    for (int64_t i = 0, count = hm_step_inputs(step); i < count; i++) mask[i] = inside[i] > 0;
    return HM_OK;
}

static hm_status read_mask(hm_step *step, const hm_step *first, hm_error *error) {
    hm_arena scratch = {0};
    hm_reader *reader = NULL;
    hm_source source = step->job->source;
    source.place = NULL; /* the step's own comes before the message */
    hm_status status = hm_source_open(&scratch, &source, 0, &reader, error);
    if (status == HM_OK) status = read_from(&scratch, reader, step, first, error);
    hm_reader_close(reader);
    hm_arena_free(&scratch);
    return status;
}

/* Lists where the kept values are. */
static hm_status finish(hm_arena *arena, hm_step *step, hm_error *error) {
    const uint8_t *mask = step->arrays[0].values;
    const int64_t inputs = hm_step_inputs(step);
    int64_t kept = 0;
    for (int64_t i = 0; i < inputs; i++) kept += mask[i] != 0;
    if (!kept) return hm_fail(error, HM_BAD_INPUT, "it is 0 all over the row, so no value would be left");
    step->out = (hm_shape){1, {kept}};
    int32_t *places = step->derived = HM_NEW(arena, int32_t, kept);
    for (int32_t i = 0; places && i < inputs; i++)
        if (mask[i]) *places++ = i;
    return HM_OK;
}

static void apply(const hm_step *step, const hm_step_rows *rows) {
    const int32_t *places = step->derived;
    const int64_t inputs = hm_step_inputs(step), kept = hm_step_outputs(step);
    for (int64_t r = 0; r < rows->rows; r++)
        for (int64_t i = 0; i < kept; i++) rows->to[r * kept + i] = rows->from[r * inputs + places[i]];
}

static void undo(const hm_step *step, const hm_step_rows *rows) {
    const int32_t *places = step->derived;
    const int64_t inputs = hm_step_inputs(step), kept = hm_step_outputs(step);
    memset(rows->to, 0, (size_t)(rows->rows * inputs) * sizeof *rows->to);
    for (int64_t r = 0; r < rows->rows; r++)
        for (int64_t i = 0; i < kept; i++) rows->to[r * inputs + places[i]] = rows->from[r * kept + i];
}

const hm_step_type hm_step_mask = {
    "mask",           .moves = true,  .allocate = allocate, .read = read_mask,
    .finish = finish, .apply = apply, .undo = undo,         .log_jacobian = hm_step_only_picks};

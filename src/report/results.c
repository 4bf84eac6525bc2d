#include "report/results.h"

#include <stdbool.h>
#include <string.h>

#include "base/strings.h"

static void describe_annealing(FILE *out, const json_t *result, const json_t *log_z) {
    const double low = hm_json_get_number(log_z, "low"), high = hm_json_get_number(log_z, "high");
    if (isnan(low))
        fprintf(out, "  (no lower end, up to %.3f)", high);
    else
        fprintf(out, "  (%.3f to %.3f)", low, high);
    if (json_is_true(json_object_get(log_z, "converged")))
        fputs(", converged\n", out);
    else
        fprintf(out, ", NOT CONVERGED: %s\n", hm_json_get_text(log_z, "doubt"));
    fprintf(out, "                  AIS with %lld chains of %lld steps, %.0f of them effective; in reverse %.3f\n",
            hm_json_get_integer(result, "chains"), hm_json_get_integer(result, "steps"),
            hm_json_get_number(log_z, "effective_chains"), hm_json_get_number(log_z, "reverse"));
    if (json_object_get(result, "models"))
        fprintf(out, "                  along the training path, through %lld archived models\n",
                hm_json_get_integer(result, "models"));
}

/* A model that has learnt nothing may be a little worse by chance, and a bound proves nothing. */
static void warn_of_collapse(FILE *out, const json_t *likelihood, bool is_bound) {
    const double independent = hm_json_get_number(likelihood, "independent");
    if (hm_json_get_number(likelihood, "value") < independent - 0.5)
        fprintf(out,
                "  warning         %s worse than independent units, which give %.3f; unless the model overfits, its\n"
                "                  chains were stuck in some of the data's clusters: train with `sampler: pt`\n",
                is_bound ? "perhaps" : "this is", independent);
}

void hm_describe_evaluation(FILE *out, const json_t *result) {
    const json_t *log_z = json_object_get(result, "log_z"), *likelihood = json_object_get(result, "log_likelihood");
    fprintf(out, "%s, update %lld\n", hm_json_get_text(result, "model"), hm_json_get_integer(result, "update"));
    fprintf(out, "  log Z           %.3f", hm_json_get_number(log_z, "value"));
    if (strcmp(hm_json_get_text(result, "method"), "exact") == 0)
        fputs(", exact\n", out);
    else
        describe_annealing(out, result, log_z);
    const json_t *by_length = json_object_get(result, "by_length");
    if (json_array_size(by_length) == 1)
        fprintf(out, "                  for rows of %lld words\n",
                hm_json_get_integer(json_array_get(by_length, 0), "length"));
    else if (by_length)
        fprintf(out, "                  the mean over the rows, which have %zu lengths\n", json_array_size(by_length));
    if (!likelihood) return;
    const bool is_bound = json_is_true(json_object_get(likelihood, "is_bound"));
    fprintf(out, "  log-likelihood  %s%.3f nats per row", is_bound ? "at least " : "",
            hm_json_get_number(likelihood, "value"));
    if (!isnan(hm_json_get_number(likelihood, "standard_error")))
        fprintf(out, ", standard error %.3f", hm_json_get_number(likelihood, "standard_error"));
    fprintf(out, "  (%s, %lld rows)%s\n", hm_json_get_text(result, "data"), hm_json_get_integer(likelihood, "rows"),
            json_is_true(json_object_get(log_z, "converged")) ? "" : "; not to be trusted, and likely too high");
    if (json_object_get(likelihood, "perplexity"))
        fprintf(out, "  perplexity      %s%.1f over %lld words\n", is_bound ? "at most " : "",
                hm_json_get_number(likelihood, "perplexity"), hm_json_get_integer(likelihood, "words"));
    const char *space = json_string_value(json_object_get(likelihood, "space"));
    if (space)
        fprintf(out, "                  a density of the %s values\n",
                strcmp(space, "file") == 0 ? "file's own" : space);
    if (hm_json_get_integer(likelihood, "incomplete_rows"))
        fprintf(out, "                  %lld more rows lack a value, and are left out\n",
                hm_json_get_integer(likelihood, "incomplete_rows"));
    warn_of_collapse(out, likelihood, is_bound);
}

static void describe_figure(FILE *out, const json_t *figures) {
    fprintf(out, "%.4g", hm_json_get_number(figures, "value"));
    if (!isnan(hm_json_get_number(figures, "standard_error")))
        fprintf(out, ", standard error %.2g", hm_json_get_number(figures, "standard_error"));
}

static void describe_metric(FILE *out, const json_t *result) {
    const char *metric = hm_json_get_text(result, "metric");
    if (hm_is(metric, "precision"))
        fprintf(out, "  precision at %-11lld", hm_json_get_integer(result, "top"));
    else
        fprintf(out, "  %-24s",
                hm_is(metric, "classification") ? "classification error"
                : hm_is(metric, "fill_in")      ? "mean squared error"
                                                : "mean average precision");
}

void hm_describe_task(FILE *out, const json_t *result) {
    const json_t *given = json_object_get(result, "given"), *baseline = json_object_get(result, "baseline");
    fprintf(out, "%s, update %lld: %s given", hm_json_get_text(result, "model"), hm_json_get_integer(result, "update"),
            hm_json_get_text(result, "target"));
    for (size_t i = 0; i < json_array_size(given); i++)
        fprintf(out, "%s %s", i ? "," : "", json_string_value(json_array_get(given, i)));
    fputc('\n', out);
    describe_metric(out, result);
    describe_figure(out, result);
    fprintf(out, "  (%s, %lld rows)\n", hm_json_get_text(result, "data"), hm_json_get_integer(result, "rows"));
    if (baseline) {
        fputs("  by the training mean    ", out);
        describe_figure(out, baseline);
        fputc('\n', out);
    }
    if (json_object_get(result, "items"))
        fprintf(out, "%26samong %lld items, by their cosines in \"%s\"\n", "", hm_json_get_integer(result, "items"),
                hm_json_get_text(result, "layer"));
    if (hm_json_get_integer(result, "left_out"))
        fprintf(out, "%26s%lld more rows lack what it needs, and are left out\n", "",
                hm_json_get_integer(result, "left_out"));
    if (json_object_get(result, "inference")) fprintf(out, "%26s%s\n", "", hm_json_get_text(result, "inference"));
}

static void describe_shape(FILE *out, const json_t *shape) {
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        fprintf(out, "%s%lld", axis ? " x " : "", json_integer_value(json_array_get(shape, axis)));
}

void hm_describe_job(FILE *out, const json_t *result) {
    size_t i = 0;
    const char *name = NULL;
    json_t *item = NULL;
    fprintf(out, "%s: ready to train into %s\n", hm_json_get_text(result, "name"), hm_json_get_text(result, "output"));
    json_array_foreach (json_object_get(result, "layers"), i, item) {
        fprintf(out, "  layer       %s: ", hm_json_get_text(item, "name"));
        describe_shape(out, json_object_get(item, "shape"));
        fprintf(out, " %s units\n", hm_json_get_text(item, "units"));
    }
    json_array_foreach (json_object_get(result, "connections"), i, item)
        fprintf(out, "  connection  %s: %s\n", hm_json_get_text(item, "name"), hm_json_get_text(item, "type"));
    fprintf(out, "  parameters  %lld\n", hm_json_get_integer(result, "parameters"));
    json_object_foreach (json_object_get(result, "rows"), name, item)
        fprintf(out, "  %-11s %lld rows\n", name, json_integer_value(item));
    json_object_foreach (json_object_get(result, "missing"), name, item)
        fprintf(out, "  missing     %s: %lld training rows, and %lld values in the others\n", name,
                hm_json_get_integer(item, "rows"), hm_json_get_integer(item, "values"));
    json_object_foreach (json_object_get(result, "streams"), name, item)
        fprintf(out, "  streams     %s: from %s\n", name, json_string_value(item));
    json_array_foreach (json_object_get(result, "stages"), i, item)
        fprintf(out, "  stages.%-4lld %s%s%s by %s: %lld updates of %lld rows\n", hm_json_get_integer(item, "stage"),
                hm_json_get_text(item, "objective"), json_object_get(item, "layer") ? " " : "",
                json_object_get(item, "layer") ? hm_json_get_text(item, "layer") : "",
                hm_json_get_text(item, "sampler"), hm_json_get_integer(item, "updates"),
                hm_json_get_integer(item, "batch"));
    fprintf(out, "  memory      at most %.0f MB of arrays for each of %lld ranks, and %.0f MB of data for each node\n",
            hm_json_get_number(result, "bytes") / 1e6, hm_json_get_integer(result, "ranks"),
            hm_json_get_number(result, "node_bytes") / 1e6);
}

void hm_describe_file(FILE *out, const json_t *result) {
    size_t i = 0;
    json_t *item = NULL;
    if (!json_is_true(json_object_get(result, "sound"))) {
        fprintf(out, "%s: NOT SOUND\n  %s\n", hm_json_get_text(result, "file"), hm_json_get_text(result, "fault"));
        return;
    }
    fprintf(out, "%s: sound %s of \"%s\" at update %lld, format %lld, parameter digest %s\n",
            hm_json_get_text(result, "file"), hm_json_get_text(result, "kind"), hm_json_get_text(result, "name"),
            hm_json_get_integer(result, "update"), hm_json_get_integer(result, "format"),
            hm_json_get_text(result, "digest"));
    json_array_foreach (json_object_get(result, "contents"), i, item) {
        const json_t *shape = json_object_get(item, "shape");
        fprintf(out, "  %-40s %s%s", hm_json_get_text(item, "name"), hm_json_get_text(item, "type"),
                json_array_size(shape) ? "  " : "");
        describe_shape(out, shape);
        fputc('\n', out);
    }
}

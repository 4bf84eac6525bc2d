/* Each command's options, and its call into the library. */
#include <string.h>

#include "base/error.h"
#include "cli/command.h"

#define STOP_AFTER                                                                                                     \
    { OPTION_STOP_AFTER, "save and stop at this update, with exit status 75" }
#define JSON                                                                                                           \
    { OPTION_JSON, "print each result as a line of JSON" }
#define AT                                                                                                             \
    { OPTION_AT, "use the model archived at this update, or the `best`" }
#define DATA                                                                                                           \
    { OPTION_DATA, "rows for a layer, in the units of the training data" }
#define PREPROCESSED                                                                                                   \
    { OPTION_PREPROCESSED, "the files are already in the layers' own units" }
#define SPLIT                                                                                                          \
    { OPTION_SPLIT, "in place of --data, the job's train, valid or test rows" }
#define OUTPUT                                                                                                         \
    { OPTION_OUTPUT, "the file to write: .npy, .h5, .csv or, for layers, .png, .fasta or .txt" }
#define SITES                                                                                                          \
    { OPTION_LAYER, "the softmax input (default: the first)" }
#define SEED                                                                                                           \
    { OPTION_SEED, "for the random numbers (default: the job's seed)" }

hm_job_request job_request(const arguments *given) {
    const hm_strings operands = given->operands;
    return (hm_job_request){
        operands.items[0], {operands.items + 1, operands.count - 1}, given->numbers[OPTION_STOP_AFTER]};
}

static hm_query query(const arguments *given, int operand) {
    return (hm_query){given->operands.items[operand], given->texts[OPTION_AT], given->data,
                      given->texts[OPTION_PREPROCESSED], given->texts[OPTION_SPLIT]};
}

static const int64_t *seed(const arguments *given) {
    return given->texts[OPTION_SEED] ? &given->numbers[OPTION_SEED] : NULL;
}

static hm_status train(hm_context *context, const arguments *given, hm_error *error) {
    const hm_job_request request = job_request(given);
    return hm_train(context, &request, error);
}

static hm_status resume(hm_context *context, const arguments *given, hm_error *error) {
    const hm_job_request request = job_request(given);
    return hm_resume(context, &request, error);
}

static hm_status check(hm_context *context, const arguments *given, hm_error *error) {
    const hm_job_request request = job_request(given);
    return hm_check(context, &request, error);
}

static hm_status evaluate(hm_context *context, const arguments *given, hm_error *error) {
    const hm_evaluate_options options = {given->texts[OPTION_METHOD], given->numbers[OPTION_CHAINS],
                                         given->numbers[OPTION_STEPS], seed(given)};
    const hm_task_options task = {given->inputs,
                                  given->texts[OPTION_TARGET],
                                  given->texts[OPTION_METRIC],
                                  given->numbers[OPTION_TOP],
                                  given->texts[OPTION_LAYER],
                                  given->texts[OPTION_LABELS],
                                  seed(given)};
    const bool is_task = task.given.count || task.target || task.metric || task.top || task.layer || task.labels;
    if (is_task && (options.method || options.chains || options.steps))
        return hm_fail(error, HM_BAD_INPUT, "--method, --chains and --steps are for a likelihood, not for a task");
    hm_status status = HM_OK;
    for (int i = 0; status == HM_OK && i < given->operands.count; i++) {
        const hm_query asked = query(given, i);
        status =
            is_task ? hm_evaluate_task(context, &asked, &task, error) : hm_evaluate(context, &asked, &options, error);
    }
    return status;
}

static hm_status infer(hm_context *context, const arguments *given, hm_error *error) {
    const hm_query asked = query(given, 0);
    return hm_infer_top(context, &asked, given->texts[OPTION_LAYER], given->numbers[OPTION_TOP],
                        given->texts[OPTION_OUTPUT], error);
}

static hm_status score(hm_context *context, const arguments *given, hm_error *error) {
    const hm_query asked = query(given, 0);
    return hm_score(context, &asked, given->texts[OPTION_OUTPUT], error);
}

static hm_status sample(hm_context *context, const arguments *given, hm_error *error) {
    const hm_query asked = query(given, 0);
    const hm_sample_options options = {given->texts[OPTION_LAYER],
                                       given->numbers[OPTION_COUNT],
                                       given->numbers[OPTION_SWEEPS],
                                       given->texts[OPTION_MEANS],
                                       seed(given),
                                       given->numbers[OPTION_TEMPERATURES]};
    return hm_sample(context, &asked, &options, given->texts[OPTION_OUTPUT], error);
}

static hm_status recall(hm_context *context, const arguments *given, hm_error *error) {
    const hm_query asked = query(given, 0);
    return hm_recall(context, &asked, given->texts[OPTION_OUTPUT], error);
}

static hm_status mutants(hm_context *context, const arguments *given, hm_error *error) {
    const hm_query asked = query(given, 0);
    return hm_score_mutants(context, &asked, given->texts[OPTION_LAYER], given->texts[OPTION_OUTPUT], error);
}

static hm_status couplings(hm_context *context, const arguments *given, hm_error *error) {
    const hm_query asked = query(given, 0);
    const hm_couplings_options options = {given->texts[OPTION_LAYER], given->texts[OPTION_FULL]};
    return hm_write_couplings(context, &asked, &options, given->texts[OPTION_OUTPUT], error);
}

static hm_status convert(hm_context *context, const arguments *given, hm_error *error) {
    return hm_convert_files(context, given->operands, given->texts[OPTION_OUTPUT], error);
}

static hm_status inspect(hm_context *context, const arguments *given, hm_error *error) {
    return hm_inspect(context, given->operands.items[0], error);
}

// clang-format off
const command COMMANDS[] = {
    {"train", "JOB [key=value...]", "train the model that a YAML job describes",
     "Run again, it resumes; on a finished run it does nothing.\n"
     "Overrides look like stages.0.batch=256.",
     JOB_AND_OVERRIDES, (const option_use[]){STOP_AFTER, JSON, {0}}, train, .computes = true, .resumable = true},
    {"resume", "RUN [key=value...]", "continue from the newest sound checkpoint, on any number of ranks",
     "Overrides may lengthen the job, add stages, or say where the data has moved.\n"
     "With a checkpoint file and output=FOLDER, it branches off into that folder.",
     JOB_AND_OVERRIDES, (const option_use[]){STOP_AFTER, JSON, {0}}, resume, .computes = true, .resumable = true},
    {"evaluate", "RUN...", "find log Z and the log-likelihood, or how well an input is predicted",
     "The rows are the job's test split, or else its valid or train split.\n"
     "Results and progress are kept in the run folder, so a repeat costs nothing.",
     MANY_RUNS, (const option_use[]){DATA, PREPROCESSED, SPLIT,
         {OPTION_METHOD, "auto (default), exact, ais or path"},
         {OPTION_CHAINS, "AIS chains in each direction (default: 512)"},
         {OPTION_STEPS, "AIS steps (default: 10000, tripled up to twice until it converges)"},
         {OPTION_GIVEN, "in place of those, measure a task: to predict the target from these inputs alone"},
         {OPTION_TARGET, "the input to predict (default: the one with `role: label`)"},
         {OPTION_METRIC, "classification, precision, fill_in or retrieval (default: by the target's units)"},
         {OPTION_TOP, "how many of the likeliest units precision takes (default: 5)"},
         {OPTION_LAYER, "in which retrieval compares rows (default: the top one)"},
         {OPTION_LABELS, "for retrieval, a class for each row (default: the input with `role: label`)"},
         SEED, {OPTION_AT, "the model archived at this update, the `best`, or `all`"}, JSON, {0}},
     evaluate, .computes = true, .resumable = true},
    {"infer", "RUN", "write a layer's means given rows of others",
     "Rows keep their order.",
     ONE_RUN, (const option_use[]){DATA, PREPROCESSED, SPLIT,
         {OPTION_LAYER, "the layer to infer (default: the top one, or the first input if a hidden layer is given)"},
         {OPTION_TOP, "write each row's N likeliest words, classes or units (default for .txt: 5, or 1 class)"},
         AT, OUTPUT, {0}}, infer, .computes = true},
    {"score", "RUN", "write each row's free energy and log-probability",
     "The log-probability is NaN unless an exact or converged log Z is known.",
     ONE_RUN, (const option_use[]){DATA, PREPROCESSED, SPLIT, AT, OUTPUT, {0}}, score, .computes = true},
    {"sample", "RUN", "write samples, free or given rows of other layers",
     "Samples are in the data's own units. Each free one has a chain of its own.",
     ONE_RUN, (const option_use[]){
         {OPTION_COUNT, "how many (default: 100, or 1 for each row given)"},
         {OPTION_SWEEPS, "sweeps for each free sample (default: until trial chains mix)"},
         {OPTION_TEMPERATURES, "temper free samples on this many rungs, such as 16, where plain chains do not mix"},
         {OPTION_MEANS, "write the probabilities of the last draw, which look smoother"},
         {OPTION_LAYER, "the layer to write (default: the input, unless that is given)"},
         DATA, PREPROCESSED, SPLIT, SEED, AT, OUTPUT, {0}}, sample, .computes = true},
    {"recall", "RUN", "write the memory that each row leads to, in a model of one lateral layer",
     "Each site in turn takes its likeliest state, until none changes. A value that is not known may be NaN.",
     ONE_RUN, (const option_use[]){DATA, PREPROCESSED, SPLIT, AT, OUTPUT, {0}}, recall, .computes = true},
    {"mutants", "RUN", "write the change in log-probability for each single substitution in each sequence",
     "Sites count from 1. For sequences with several substitutions, use `score`.",
     ONE_RUN, (const option_use[]){DATA, PREPROCESSED, SPLIT, SITES, AT, OUTPUT, {0}}, mutants, .computes = true},
    {"couplings", "RUN", "write how strongly each pair of sites is coupled, which predicts contacts",
     "Sites count from 1. The rows are by default the job's train split.",
     ONE_RUN, (const option_use[]){{OPTION_FULL, "write each pair's couplings, states x states, not its score"},
         DATA, PREPROCESSED, SPLIT, SITES, AT, OUTPUT, {0}}, couplings, .computes = true},
    {"check", "JOB [key=value...]", "check a job and its data; show the graph, its size and its memory",
     "It writes nothing.",
     JOB_AND_OVERRIDES, (const option_use[]){JSON, {0}}, .run = check},
    {"convert", "NAME=FILE...", "read data in any format into the HDF5 datasets /NAME",
     "Rows come first, and sparse data stays sparse. Quote a glob: v='scans/*.png'.",
     SOURCES, (const option_use[]){{OPTION_OUTPUT, "the .h5 file to write"}, {0}}, .run = convert},
    {"inspect", "RUN", "show what a run's files hold, and whether they are sound",
     "Models with equal digests have the same parameters, bit for bit.",
     ONE_RUN, (const option_use[]){JSON, {0}}, .run = inspect},
    {"submit", "JOB [key=value...] | COMMAND RUN ...", "check a job or a command, and queue it under SLURM",
     "The job's `slurm` section says what to ask for; slurm.time=4:00:00 overrides it.\n"
     "Commas make a sweep: seed=1,2,3. Submitted again, it queues only what is unfinished.",
     ANOTHER_COMMAND, (const option_use[]){
         {OPTION_DRY_RUN, "print the batch script, and write and queue nothing"},
         {OPTION_EVALUATE, "evaluate after training, even if the job lists no evaluation"}, {0}},
     .run_alone = run_submit},
    {"status", "RUN...", "show how runs are doing, as a table",
     "A sweep's folder stands for the runs in it.",
     MANY_RUNS, (const option_use[]){{OPTION_JSON, "print a JSON array, with an object for each run"}, {0}},
     .run_alone = run_status},
    {"launch", "COMMAND ...", "run a command in a batch script, and requeue until it is done",
     "It never requeues after scancel, a bad job or a failure, nor for ever without progress.",
     ANOTHER_COMMAND, (const option_use[]){
         {OPTION_LAUNCHER, "srun (default) or mpirun"},
         {OPTION_SCRIPT, "this batch script, to submit again where requeueing is forbidden"}, {0}},
     .run_alone = run_launch},
    {0},
};
// clang-format on

const command *find_command(const char *name) {
    for (const command *each = COMMANDS; each->name; each++)
        if (strcmp(each->name, name) == 0) return each;
    return NULL;
}

/* Compiled once for each instruction set, which HM_ISA names. */
#include "kernel/cpu/isa/bernoulli.h"
#include "kernel/cpu/isa/binomial.h"
#include "kernel/cpu/isa/continuous.h"
#include "kernel/cpu/isa/lateral.h"
#include "kernel/cpu/isa/lists.h"
#include "kernel/cpu/isa/masks.h"
#include "kernel/cpu/isa/noise.h"
#include "kernel/cpu/isa/relaxation.h"
#include "kernel/cpu/isa/softmax.h"
#include "kernel/cpu/isa/steps.h"
#include "kernel/cpu/isa/sums.h"
#include "kernel/cpu/isa/tiles.h"

const hm_routines HM_ISA_ROUTINES = {
    .name = HM_ISA,
    .count_bits = count_bits,
    .count_neighbours = count_neighbours,
    .clear = clear,
    .add_fast = add_fast,
    .add_norms = add_norms,
    .list_band = list_band,
    .survey_band = survey_band,
    .multiply_table = multiply_table,
    .sum_table = sum_table,
    .sums_for_spins = sums_for_spins,
    .sum_reals = sum_reals,
    .add_up = add_up,
    .add_scaled = add_scaled,
    .activate = {[HM_FORMULA_BERNOULLI] = activate_bernoulli,
                 [HM_FORMULA_SPIN] = activate_spins,
                 [HM_FORMULA_BINOMIAL] = activate_binomial,
                 [HM_FORMULA_GAUSSIAN] = activate_gaussian,
                 [HM_FORMULA_RELU] = activate_relu,
                 [HM_FORMULA_DRELU] = activate_drelu,
                 [HM_FORMULA_NRELU] = activate_nrelu},
    .activate_groups = activate_groups,
    .sweep_sites = sweep_sites,
    .relax = relax,
    .add_products = add_products,
    .uniforms = uniforms,
    .draw = draw,
    .toss = toss,
    .add_dot = add_dot,
    .add_real_terms = add_real_terms,
    .sum_columns = sum_columns,
    .sum_features = sum_features,
    .copy_as_reals = copy_as_reals,
    .copy_fractions = copy_fractions,
    .round_tile = round_tile,
    .transpose_tile = transpose_tile,
    .transpose_reals = transpose_reals,
    .transpose_bits = transpose_bits,
    .step_row = step_row,
    .step_tile = step_tile,
    .largest = largest,
};

/* Plain rows times a fixed matrix. A row's result does not depend on the other rows, the threads or the instruction
 * set. Constructors only allocate and copy, so check the arena before use. */
#pragma once
#include "base/arena.h"
#include "base/shape.h"

/* A copy of a finite matrix, [inner][outer], or [outer][inner] if `transposed`. Threads may share it. */
typedef struct hm_product hm_product;
hm_product *hm_product_new(hm_arena *arena, const float *matrix, int64_t inner, int64_t outer, bool transposed);

/* The scratch of one calling thread. If `threaded`, that thread shares its work with the kernel's threads. */
typedef struct hm_multiplier hm_multiplier;
hm_multiplier *hm_multiplier_new(hm_arena *arena, const hm_product *product, bool threaded);

/* out[count][outer] = rows[count][inner] times the matrix, for any count. The two must not overlap. */
void hm_multiply(hm_multiplier *multiplier, const float *rows, int64_t count, float *out);

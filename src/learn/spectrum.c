/* Lanczos's method on A A' or A' A, whichever is smaller, from a random vector. */
#include "learn/spectrum.h"

#include <math.h>
#include <string.h>

#include "base/shape.h"

struct hm_spectrum {
    int64_t rows, columns, size; /* the last is the lesser */
    float *basis;                /* a vector for each step, and one more */
    float *image;                /* on the longer side */
    double *diagonal, *beside;   /* the product in that basis, which is tridiagonal */
};

hm_spectrum *hm_spectrum_new(hm_arena *arena, int64_t rows, int64_t columns) {
    hm_spectrum *self = HM_NEW(arena, hm_spectrum, 1);
    const int64_t size = hm_min(rows, columns);
    if (self)
        *self = (hm_spectrum){rows,
                              columns,
                              size,
                              HM_NEW(arena, float, ((size + 1) * size)),
                              HM_NEW(arena, float, hm_max(rows, columns)),
                              HM_NEW(arena, double, size),
                              HM_NEW(arena, double, size)};
    return self;
}

static float dot(const float *a, const float *b, int64_t count) {
    enum { PARTS = 16 };
    float parts[PARTS] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + PARTS <= count; i += PARTS)
        for (int k = 0; k < PARTS; k++) parts[k] += a[i + k] * b[i + k];
    for (; i < count; i++) sum += a[i] * b[i];
    for (int k = 0; k < PARTS; k++) sum += parts[k];
    return sum;
}

static void add(float *restrict to, float factor, const float *restrict from, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) to[i] += factor * from[i];
}

static bool is_tall(const hm_spectrum *self) { return self->columns == self->size; }

static void multiply(const hm_spectrum *self, const float *matrix, bool transposed, const float *in, float *out) {
    if (transposed) memset(out, 0, (size_t)self->columns * sizeof *out);
    for (int64_t r = 0; r < self->rows; r++, matrix += self->columns)
        if (transposed)
            add(out, in[r], matrix, self->columns);
        else
            out[r] = dot(matrix, in, self->columns);
}

/* Makes a vector of the basis orthonormal to those before it, and returns its length in between. A trace of noise
 * gives it a direction where those span all that the start could reach. */
static double orthonormalise(hm_spectrum *self, int64_t index, hm_key key) {
    const int64_t size = self->size;
    float *vector = self->basis + index * size;
    const double trace = 1e-6 * (1e-3 + sqrtf(dot(vector, vector, size)));
    for (int64_t i = 0; i < size; i++)
        vector[i] += (float)(trace * (hm_uniform(hm_key_at(key, index * size + i)) - 0.5));
    for (int pass = 0; pass < 2; pass++)
        for (const float *earlier = self->basis; earlier < vector; earlier += size)
            add(vector, -dot(vector, earlier, size), earlier, size);
    const float length = sqrtf(dot(vector, vector, size));
    for (int64_t i = 0; i < size; i++) vector[i] /= length;
    return length;
}

/* Each negative pivot of `most` less the tridiagonal matrix is one more eigenvalue above that. Returns the number of
 * steps, or 0 if there is no such value. */
static int64_t span(hm_spectrum *self, const float *matrix, double most, int64_t patience, hm_key key) {
    int64_t steps = 0, last_find = 0;
    memset(self->basis, 0, (size_t)self->size * sizeof *self->basis);
    for (double pivot = INFINITY; steps < self->size && steps - last_find < patience; steps++) {
        float *vector = self->basis + steps * self->size;
        const double length = orthonormalise(self, steps, key);
        multiply(self, matrix, !is_tall(self), vector, self->image);
        multiply(self, matrix, is_tall(self), self->image, vector + self->size);
        self->diagonal[steps] = dot(vector, vector + self->size, self->size);
        if (steps > 0) self->beside[steps - 1] = length;
        pivot = most - self->diagonal[steps] - length * length / pivot;
        if (pivot < 0) last_find = steps + 1;
    }
    return last_find ? steps : 0;
}

static void rotate(float *restrict a, float *restrict b, float cosine, float sine, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const float first = a[i];
        a[i] = cosine * first + sine * b[i];
        b[i] = cosine * b[i] - sine * first;
    }
}

/* One QR step with Wilkinson's shift, on the rows from `first` to `last`. The basis turns with it. */
static void chase_bulge(hm_spectrum *self, int64_t first, int64_t last) {
    double *d = self->diagonal, *e = self->beside;
    const double half = (d[last - 1] - d[last]) / 2, square = e[last - 1] * e[last - 1];
    double x = d[first] - d[last] + square / (half + copysign(sqrt(half * half + square), half)), bulge = e[first];
    for (int64_t k = first; k < last; k++) {
        const double length = sqrt(x * x + bulge * bulge), c = x / length, s = bulge / length;
        const double moved = s * (s * (d[k + 1] - d[k]) + 2 * c * e[k]);
        if (k > first) e[k - 1] = length;
        x = e[k] = c * s * (d[k + 1] - d[k]) + (c * c - s * s) * e[k];
        d[k] += moved;
        d[k + 1] -= moved;
        if (k + 1 < last) bulge = s * e[k + 1], e[k + 1] *= c;
        rotate(self->basis + k * self->size, self->basis + (k + 1) * self->size, (float)c, (float)s, self->size);
    }
}

static void diagonalise(hm_spectrum *self, int64_t steps) {
    for (int64_t last = steps - 1; last > 0;) {
        int64_t first = last;
        while (first > 0 && fabs(self->beside[first - 1]) > 1e-6 * (1 + fabs(self->diagonal[first]))) first--;
        if (first == last)
            last--;
        else
            chase_bulge(self, first, last);
    }
}

bool hm_spectrum_limit(hm_spectrum *self, float *matrix, double most, int64_t patience, hm_key key) {
    const int64_t steps = span(self, matrix, most, patience, key);
    diagonalise(self, steps);
    for (int64_t k = 0; k < steps; k++) {
        if (self->diagonal[k] <= most) continue;
        const float *vector = self->basis + k * self->size, excess = (float)(1 - sqrt(most / self->diagonal[k]));
        const float *left = is_tall(self) ? self->image : vector, *right = is_tall(self) ? vector : self->image;
        multiply(self, matrix, !is_tall(self), vector, self->image);
        for (int64_t r = 0; r < self->rows; r++)
            add(matrix + r * self->columns, -excess * left[r], right, self->columns);
    }
    return steps > 0;
}

#include "base/registry.h"

void hm_register(hm_registry *registry, hm_entry entry) {
    if (registry->count == registry->capacity)
        registry->entries = hm_grow(registry->arena, registry->entries, &registry->capacity, sizeof entry);
    if (registry->count < registry->capacity) registry->entries[registry->count++] = entry;
}

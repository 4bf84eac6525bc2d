#include "base/registry.h"

void hm_register(hm_registry *registry, hm_entry entry) {
    if (registry->count == registry->capacity) {
        const int capacity = 2 * registry->capacity + 8;
        hm_entry *entries = HM_NEW(registry->arena, hm_entry, capacity);
        if (!entries) return;
        for (int i = 0; i < registry->count; i++) entries[i] = registry->entries[i];
        registry->entries = entries;
        registry->capacity = capacity;
    }
    registry->entries[registry->count++] = entry;
}

/* What a file says of the weights of its sampled events, kept among the properties. */
#pragma once

#include "base/units.h"
#include "store/catalog.h"

/* The event to show first. */
#define EM_KEY_MAIN_EVENT "main_event"
/* With an event's name after it: em_unit_name() of its weights. */
#define EM_KEY_UNIT_PREFIX "unit."

static inline void em_catalog_set_unit(EmCatalog *catalog, const char *event, EmUnit unit) {
  g_autofree char *key = g_strconcat(EM_KEY_UNIT_PREFIX, event, NULL);
  em_catalog_set(catalog, key, em_span(em_unit_name(unit)));
}

/* A count, unless the file says otherwise. */
static inline EmUnit em_catalog_get_unit(const EmCatalog *catalog, const char *event) {
  g_autofree char *key = g_strconcat(EM_KEY_UNIT_PREFIX, event, NULL);
  const char *name = em_catalog_get(catalog, key);
  double factor = 1;
  return name ? em_parse_unit(em_span(name), &factor) : EM_UNIT_COUNT;
}

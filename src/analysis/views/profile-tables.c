#include "analysis/views/profile-tables.h"

#include "analysis/views/breakdown.h"
#include "analysis/views/function-list.h"
#include "analysis/views/listing.h"
#include "analysis/views/sample-list.h"
#include "analysis/views/source-folders.h"
#include "base/error.h"

const EmTableSpec *const em_profile_table_specs[] = {&em_function_list_specs[EM_ALL_FUNCTIONS],
                                                     &em_function_list_specs[EM_CALLERS],
                                                     &em_function_list_specs[EM_CALLEES],
                                                     &em_table_source,
                                                     &em_table_samples,
                                                     &em_breakdown_specs[EM_BY_PROCESS],
                                                     &em_breakdown_specs[EM_BY_THREAD],
                                                     &em_breakdown_specs[EM_BY_LIBRARY],
                                                     &em_breakdown_specs[EM_BY_FUNCTION],
                                                     NULL};

const EmTableSpec *em_profile_table_spec_find(const char *name) {
  for (guint i = 0; em_profile_table_specs[i]; i++)
    if (g_str_equal(em_profile_table_specs[i]->name, name))
      return em_profile_table_specs[i];
  return NULL;
}

static EmTable *keep_sampled_lines(const EmCosts *costs, const EmTable *all) {
  EmTable *table = em_costs_table_new(costs, all->spec);
  for (guint32 row = 0; row < all->links->len; row++) {
    EmCell cells[EM_N_LISTING_COLUMNS];
    for (guint column = 0; column < EM_N_LISTING_COLUMNS; column++)
      cells[column] = em_table_cell(all, row, column);
    if (!(cells[EM_LISTING_TOTAL].number > 0))
      continue;
    cells[EM_LISTING_TEXT].text = em_table_keep(table, cells[EM_LISTING_TEXT].text);
    em_table_add(table, (EmRowLink){.parent = EM_NO_ROW}, cells);
  }
  em_table_seal(table);
  return table;
}

static gboolean build_source(const EmCosts *costs, const EmProfileQuestion *question, EmProfileTable *result,
                             GError **error) {
  g_autoptr(EmListing) listing = em_listing_build(costs, question->function, question->library);
  if (question->source_folder && listing->recorded) {
    if (!em_source_folders_add(listing->recorded, question->source_folder, error))
      return FALSE;
    em_listing_free(listing);
    listing = em_listing_build(costs, question->function, question->library);
  }
  *result =
      (EmProfileTable){keep_sampled_lines(costs, listing->table),
                       {EM_LISTING_LINE, TRUE},
                       listing->symbol ? g_strjoin(" · ", listing->symbol,
                                                   listing->path ? listing->path : listing->recorded, NULL)
                                       : NULL,
                       g_strdup(listing->advice),
                       listing->outcome == EM_LISTING_NO_FILE || listing->outcome == EM_LISTING_TOO_SHORT};
  return TRUE;
}

static gboolean build_from_costs(const EmTableSpec *spec, const EmProfileQuestion *question,
                                 EmProfileTable *result, GError **error) {
  g_autoptr(EmCosts) costs = em_costs_build(question->recording, question->selection, question->options);
  if (spec == &em_function_list_specs[EM_ALL_FUNCTIONS]) {
    result->table = em_function_list_new(costs, EM_ALL_FUNCTIONS, 0, NULL);
    return TRUE;
  }
  const guint32 function =
      question->function ? em_costs_find(costs, question->function, question->library) : 0;
  if (question->function && !function)
    return em_fail(error, EM_ERROR_INPUT,
                   _("“%s” has no samples in the selection. Widen it, or remove filters."),
                   question->function);
  if (spec == &em_table_source)
    return build_source(costs, question, result, error);
  result->table = em_function_list_new(costs, spec - em_function_list_specs, function, NULL);
  result->subject = g_strdup(em_costs_function(costs, function)->name);
  return TRUE;
}

gboolean em_profile_table_build(const EmTableSpec *spec, const EmProfileQuestion *question,
                                EmProfileTable *result, GError **error) {
  *result = (EmProfileTable){.order = {spec->sort_column, spec == &em_table_samples}};
  if (spec == &em_table_samples) {
    g_autoptr(EmSampleList) list =
        em_sample_list_build(question->recording, question->selection, question->options, &result->order);
    result->table = em_sample_list_slice(list, 0, list->samples->len);
    return TRUE;
  }
  for (EmLevel level = 0; level < EM_N_LEVELS; level++) {
    if (spec != &em_breakdown_specs[level])
      continue;
    g_autoptr(EmDigest) digest = em_digest_new(question->recording);
    g_autoptr(EmBreakdown) breakdown =
        em_breakdown_build(digest, question->selection, question->options, &(EmDrill){level});
    result->table = em_table_ref(breakdown->table);
    return TRUE;
  }
  return build_from_costs(spec, question, result, error);
}

void em_profile_table_clear(EmProfileTable *result) {
  g_clear_pointer(&result->table, em_table_unref);
  g_free(result->subject);
  g_free(result->advice);
}

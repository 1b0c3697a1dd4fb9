#include "import/merge.h"

#include "base/error.h"
#include "base/units.h"
#include "import/import.h"
#include "ingest/merge/combine.h"

EmMergePlan *em_merge_plan_new(void) {
  EmMergePlan *plan = g_new(EmMergePlan, 1);
  *plan =
      (EmMergePlan){g_ptr_array_new_with_free_func((GDestroyNotify)em_recording_unref),
                    g_ptr_array_new_with_free_func(g_free), g_array_new(FALSE, FALSE, sizeof(EmClockLink))};
  return plan;
}

void em_merge_plan_free(EmMergePlan *plan) {
  g_ptr_array_unref(plan->recordings);
  g_ptr_array_unref(plan->names);
  g_array_unref(plan->links);
  g_free(plan);
}

static EmClockLink *link_at(const EmMergePlan *plan, guint index) {
  return &g_array_index(plan->links, EmClockLink, index);
}

/* Places `index` through `placed`, if that gives a surer link than it has. */
static gboolean improve_link(const EmMergePlan *plan, guint index, guint placed) {
  EmClockLink link = em_clocks_link(plan->recordings->pdata[placed], plan->recordings->pdata[index]);
  link.relation = MIN(link.relation, link_at(plan, placed)->relation);
  if (link.relation <= link_at(plan, index)->relation ||
      __builtin_add_overflow(link.shift, link_at(plan, placed)->shift, &link.shift))
    return FALSE;
  *link_at(plan, index) = link;
  return TRUE;
}

void em_merge_plan_add(EmMergePlan *plan, EmRecording *recording, const EmMergePart *part) {
  EmClockLink link = {EM_CLOCKS_RELATED, part->has_offset ? part->offset : 0};
  if (plan->links->len && !part->has_offset)
    link =
        (EmClockLink){EM_CLOCKS_UNRELATED, em_recording_span(plan->recordings->pdata[0]).from +
                                               link_at(plan, 0)->shift - em_recording_span(recording).from};
  g_ptr_array_add(plan->recordings, recording);
  g_ptr_array_add(plan->names, g_filename_display_name(part->path));
  g_array_append_val(plan->links, link);
  /* A file may be related only through one that comes after it. */
  for (gboolean has_changed = TRUE; has_changed;) {
    has_changed = FALSE;
    for (guint index = 1; index < plan->links->len; index++)
      for (guint placed = 0; placed < plan->links->len && link_at(plan, index)->relation != EM_CLOCKS_RELATED;
           placed++)
        has_changed |= improve_link(plan, index, placed);
  }
}

void em_merge_plan_drop_strangers(EmMergePlan *plan) {
  const EmCatalog *first = em_recording_catalog(plan->recordings->pdata[0]);
  for (guint i = plan->links->len - 1; i > 0; i--) {
    const EmRecording *recording = plan->recordings->pdata[i];
    if (link_at(plan, i)->relation != EM_CLOCKS_UNRELATED && em_recording_has_time(recording) &&
        em_may_share_machine(first, em_recording_catalog(recording)))
      continue;
    g_ptr_array_remove_index(plan->recordings, i);
    g_ptr_array_remove_index(plan->names, i);
    g_array_remove_index(plan->links, i);
    plan->left_out++;
  }
}

EmMergePlan *em_merge_plan_open(const EmMergePart *parts, guint count, EmProgress *progress, GError **error) {
  g_autoptr(EmMergePlan) plan = em_merge_plan_new();
  for (guint i = 0; i < count; i++) {
    EmRecording *recording = em_open(parts[i].path, progress, error);
    if (!recording)
      return NULL;
    em_merge_plan_add(plan, recording, &parts[i]);
  }
  return g_steal_pointer(&plan);
}

static gboolean check_part(const EmMergePlan *plan, guint index, GError **error) {
  const EmRecording *first = plan->recordings->pdata[0], *recording = plan->recordings->pdata[index];
  const char *name = plan->names->pdata[index], *first_name = plan->names->pdata[0];
  const EmClockLink *link = link_at(plan, index);
  if (em_recording_has_time(first) != em_recording_has_time(recording))
    return em_fail(error, EM_ERROR_INPUT,
                   _("“%s” has no times, so it merges only with others that have none"),
                   em_recording_has_time(first) ? name : first_name);
  if (link->relation == EM_CLOCKS_UNRELATED) {
    g_autofree char *offset = em_format_offset(link->shift);
    return em_fail(
        error, EM_ERROR_INPUT,
        _("the clock of “%s” cannot be related to that of “%s”; give the time to add to it, such as "
          "--offset %u=%s, with which both start together"),
        name, first_name, index + 1, offset);
  }
  const EmRange span = em_recording_span(recording);
  if (em_recording_has_time(recording) ? link->shift < -span.from || link->shift >= EM_TIME_MAX - span.to
                                       : link->shift != 0)
    return em_fail(error, EM_ERROR_INPUT, _("the offset moves “%s” out of the range of its clock"), name);
  return TRUE;
}

static void describe(const EmMergePlan *plan, EmIngest *ingest) {
  g_autoptr(GString) sources = g_string_new(NULL);
  for (guint i = 0; i < plan->links->len; i++) {
    const EmCatalog *catalog = em_recording_catalog(plan->recordings->pdata[i]);
    g_autofree char *name = g_path_get_basename(plan->names->pdata[i]);
    g_autofree char *offset = em_format_offset(link_at(plan, i)->shift);
    g_string_append_printf(sources, link_at(plan, i)->shift ? "%s%s (%s)" : "%s%s", i ? ", " : "", name,
                           offset);
    if (g_strcmp0(em_catalog_get(catalog, EM_KEY_FORMAT), em_catalog_get(ingest->catalog, EM_KEY_FORMAT)) !=
        0)
      em_catalog_set(ingest->catalog, EM_KEY_FORMAT, em_span("merged"));
    if (link_at(plan, i)->relation == EM_CLOCKS_ASSUMED)
      em_warn_as(
          &ingest->warnings, "clocks_assumed",
          N_("The files do not say that they share a clock, but their times fit; give an offset if they do not line up"),
          0, (EmSpan){0});
  }
  em_catalog_set(ingest->catalog, EM_KEY_MERGED_FROM, em_span(sources->str));
  em_warn(&ingest->warnings, EM_WARN_OTHER_MEMBERS, plan->left_out);
}

gboolean em_merge_plan_write(const EmMergePlan *plan, const char *output, EmProgress *progress,
                             GError **error) {
  g_autofree EmCombinedPart *parts = g_new(EmCombinedPart, plan->links->len);
  for (guint i = 0; i < plan->links->len; i++) {
    if (!check_part(plan, i, error))
      return FALSE;
    parts[i] = (EmCombinedPart){plan->recordings->pdata[i], link_at(plan, i)->shift};
  }
  g_autoptr(EmIngest) ingest = em_ingest_new(output, EM_WRITE_ONCE, error);
  if (ingest && plan->earlier)
    em_catalog_take_strings(ingest->catalog, plan->earlier);
  if (!ingest || !em_combine(ingest, parts, plan->links->len, progress, error))
    return FALSE;
  describe(plan, ingest);
  return em_ingest_finish(ingest, error);
}

gboolean em_merge_plan_save(const EmMergePlan *plan, const char *path, EmProgress *progress, GError **error) {
  g_autoptr(EmOutput) output = em_output_open_named(path, error);
  g_autoptr(GError) cause = NULL;
  if (output && !em_merge_plan_write(plan, output->temporary, progress, &cause))
    return em_fail(error, cause->code, _("Cannot merge the files: %s."), cause->message);
  return output && em_output_commit(output, error);
}

gboolean em_merge(const EmMergePart *parts, guint count, const char *output, EmProgress *progress,
                  GError **error) {
  g_autoptr(EmMergePlan) plan = em_merge_plan_open(parts, count, progress, error);
  return plan && em_merge_plan_save(plan, output, progress, error);
}

gboolean em_parse_offset(const char *text, gint64 *offset) {
  text += strspn(text, " ");
  if (!em_parse_duration(text + (*text == '-' || *text == '+'), offset) || *offset >= EM_TIME_MAX)
    return FALSE;
  *offset *= *text == '-' ? -1 : 1;
  return TRUE;
}

char *em_format_offset(gint64 offset) {
  const guint64 size = offset < 0 ? -(guint64)offset : (guint64)offset;
  GString *text = g_string_new(offset < 0 ? "-" : "+");
  g_string_append_printf(text, "%" G_GUINT64_FORMAT ".%09" G_GUINT64_FORMAT, size / EM_SECOND,
                         size % EM_SECOND);
  while (text->str[text->len - 1] == '0')
    g_string_truncate(text, text->len - 1);
  g_string_truncate(text, text->len - (text->str[text->len - 1] == '.'));
  return g_string_free(g_string_append_c(text, 's'), FALSE);
}

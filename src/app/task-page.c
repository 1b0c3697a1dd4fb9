#include "app/task-page.h"

#include "app/fact-group.h"
#include "app/heading-page.h"
#include "app/node-item.h"
#include "app/node-summary.h"
#include "base/error.h"
#include "base/units.h"
#include "widgets/parts.h"

#define PAGE_WIDTH 900

static GtkWidget *make_settings(const EmTask *task, const EmSource *failed) {
  const EmTaskSettings *settings = task->settings;
  g_autoptr(GArray) facts = em_facts_new();
  g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(task->created);
  g_autofree char *created = time ? g_date_time_format(time, "%F %T") : NULL,
                  *target = em_task_settings_target(settings), *parts = em_collect_titles(settings->collect),
                  *node = failed ? em_node_title(failed->node) : NULL;
  em_facts_add(facts, _("Node"), node);
  em_facts_add(facts, _("Created"), created);
  em_facts_add(facts, _("Target"), settings->target == EM_TARGET_SYSTEM ? _("Whole system") : target);
  em_facts_add(facts, _("Folder"), settings->folder);
  em_facts_add(facts, _("Collects"), settings->snapshot ? NULL : parts);
  em_facts_add(facts, _("Time limit"),
               settings->duration ? em_format_duration((double)settings->duration).text : NULL);
  em_facts_add(facts, _("Interval"),
               settings->snapshot ? NULL : em_format_duration((double)settings->interval).text);
  return em_fact_group_new(_("Configuration"), facts, FALSE);
}

GtkWidget *em_task_page_new(EmTaskItem *item, const EmSource *failed) {
  GtkWidget *page =
      em_heading_page_new(failed ? _("The Task Failed") : item->task->name, failed ? failed->failure : NULL);
  em_heading_page_add_button(page, _("Run _Again"), "task.rerun", g_variant_new_int64(item->task->id));
  if (!item->task->settings->snapshot)
    em_heading_page_add_button(page, _("_Change and Run…"), "task.edit", g_variant_new_int64(item->task->id));
  if (!failed)
    gtk_box_append(GTK_BOX(page), em_node_summary_new(item, NULL));
  gtk_box_append(GTK_BOX(page), make_settings(item->task, failed));
  return em_scrolled_page_new(page, PAGE_WIDTH);
}

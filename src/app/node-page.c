#include "app/node-page.h"

#include "app/fact-group.h"
#include "app/heading-page.h"
#include "base/error.h"
#include "base/units.h"
#include "tasks/settings.h"
#include "widgets/parts.h"

#define PAGE_WIDTH 760

static const struct {
  const char *icon, *css_class, *title;
} verdicts[] = {
    [EM_PART_AVAILABLE] = {"object-select-symbolic", "success", N_("Available")},
    [EM_PART_LIMITED] = {"dialog-information-symbolic", "warning", N_("Limited")},
    [EM_PART_UNAVAILABLE] = {"action-unavailable-symbolic", "error", N_("Not available")},
};

void em_show_verdict(GtkImage *icon, EmAgentVerdict verdict) {
  gtk_image_set_from_icon_name(icon, verdicts[verdict].icon);
  gtk_widget_set_css_classes(GTK_WIDGET(icon), (const char *[]){verdicts[verdict].css_class, NULL});
  gtk_accessible_update_property(GTK_ACCESSIBLE(icon), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                 _(verdicts[verdict].title), -1);
}

static GtkWidget *make_facts(const EmNodeItem *item) {
  const EmProbe *probe = item->probe;
  g_autoptr(GArray) facts = em_facts_new();
  g_autofree char *route = em_node_route(item->node);
  em_facts_add(facts, _("Reached by"), *route ? route : NULL);
  if (probe) {
    em_facts_add(facts, _("Host"), probe->host);
    em_facts_add(facts, _("Architecture"), probe->architecture);
    em_facts_add(facts, _("Kernel"), probe->kernel);
    em_facts_add(facts, _("CPUs"),
                 probe->cpus == EM_UNKNOWN ? NULL : em_format_count((double)probe->cpus).text);
    em_facts_add(facts, _("Memory"),
                 probe->memory_kb == EM_UNKNOWN ? NULL : em_format_kilobytes((double)probe->memory_kb).text);
  }
  return em_fact_group_new("", facts, FALSE);
}

static GtkWidget *make_capabilities(const EmProbe *probe) {
  AdwPreferencesGroup *group =
      g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", _("What Can Be Collected"), NULL);
  for (EmAgentPart part = 0; part < EM_N_PARTS; part++) {
    const EmCapability *capability = &probe->parts[part];
    g_autofree char *advice = g_markup_escape_text(capability->advice ? capability->advice : "", -1);
    AdwActionRow *row =
        g_object_new(ADW_TYPE_ACTION_ROW, "title", em_part_title(part), "subtitle", advice, NULL);
    GtkWidget *icon = gtk_image_new();
    em_show_verdict(GTK_IMAGE(icon), capability->verdict);
    adw_action_row_add_prefix(row, icon);
    adw_action_row_add_suffix(row,
                              g_object_new(GTK_TYPE_LABEL, "label", _(verdicts[capability->verdict].title),
                                           "css-classes", (const char *[]){"dim-label", NULL}, NULL));
    adw_preferences_group_add(group, GTK_WIDGET(row));
  }
  return GTK_WIDGET(group);
}

GtkWidget *em_node_page_new(const EmNodeItem *item) {
  const char *name = item->node->name;
  g_autofree char *title = em_node_title(name);
  GtkWidget *page = em_heading_page_new(title, item->failure);
  if (item->is_testing)
    em_heading_page_add_button(page, _("_Cancel Test"), "node.cancel-test", g_variant_new_string(name));
  else
    em_heading_page_add_button(page, _("_Test Again"), "node.test", g_variant_new_string(name));
  em_heading_page_add_button(page, _("_Edit…"), "node.edit", g_variant_new_string(name));
  em_heading_page_add_button(page, _("_New Task…"), "node.new-task", g_variant_new_string(name));
  gtk_box_append(GTK_BOX(page), make_facts(item));
  if (item->probe)
    gtk_box_append(GTK_BOX(page), make_capabilities(item->probe));
  if (item->is_testing)
    gtk_box_append(GTK_BOX(page),
                   g_object_new(GTK_TYPE_SPINNER, "spinning", TRUE, "height-request", 32, NULL));
  return em_scrolled_page_new(page, PAGE_WIDTH);
}

/* What the two buttons of a card do. */
#include "app/findings/parts.h"

#include "analysis/events.h"
#include "app/actions.h"
#include "widgets/parts.h"
#include "widgets/timeline.h"

#define BUFFER_FACTOR 4

static gboolean has_page(GtkStack *pages, const char *name) {
  GtkWidget *page = gtk_stack_get_child_by_name(pages, name);
  return page && gtk_stack_page_get_visible(gtk_stack_get_page(pages, page));
}

void em_finding_show(GtkWidget *widget, const EmFinding *finding) {
  EmDocumentView *view = EM_DOCUMENT_VIEW(gtk_widget_get_ancestor(widget, EM_TYPE_DOCUMENT_VIEW));
  EmDocument *document = em_document_view_document(view);
  const EmDigest *digest = em_document_digest(document);
  GtkStack *pages = em_document_view_pages(view);
  const char *page = has_page(pages, finding->place.page) ? finding->place.page : "timeline";
  EmSelection *selection = em_selection_new();
  selection->range = finding->range;
  if (g_str_equal(page, "profile") && finding->event != em_events_choose(digest->catalog, NULL))
    selection->event = finding->event;
  if (finding->owner.id)
    em_selection_add(selection, finding->owner);
  em_document_select(document, selection);
  em_document_set_view(document, em_selection_span(em_document_selection(document), digest->recording));
  if (g_str_equal(page, "profile") && finding->place.row)
    gtk_widget_activate_action(widget, "document.show-function", "s", finding->place.row);
  else if (has_page(pages, page))
    gtk_stack_set_visible_child_name(pages, page);
  GtkWidget *timeline = em_find_mapped(GTK_WIDGET(pages), EM_TYPE_TIMELINE);
  if (timeline && finding->item.track)
    em_timeline_reveal(EM_TIMELINE(timeline), &finding->item);
}

EmTaskItem *em_findings_task(GtkWidget *widget) {
  GtkRoot *window = gtk_widget_get_root(widget);
  const EmSource *source = EM_IS_WINDOW(window) ? em_window_source(EM_WINDOW(window)) : NULL;
  return source && source->task_id ? em_task_list_find(em_window_tasks(EM_WINDOW(window)), source->task_id)
                                   : NULL;
}

void em_finding_prove(GtkWidget *widget, const EmFinding *finding) {
  const EmTaskItem *item = em_findings_task(widget);
  if (!item)
    return;
  EmWindow *window = EM_WINDOW(gtk_widget_get_root(widget));
  const EmCatalog *catalog = em_document_digest(em_window_source(window)->document)->catalog;
  const gint64 buffer = em_catalog_get_int(catalog, EM_KEY_BUFFER_SIZE);
  g_autoptr(EmTaskSettings) settings = em_task_repeat_settings(item->task);
  EmCollect missing = 0;
  if (finding->proof.collect)
    em_collect_parse(finding->proof.collect, &missing, NULL);
  settings->collect |= missing;
  if (finding->proof.dwarf)
    settings->call_graph = EM_CALL_GRAPH_DWARF;
  if (finding->proof.larger_buffer)
    settings->buffer_size = BUFFER_FACTOR * CLAMP(MAX(buffer, settings->buffer_size), 2 * EM_MEGABYTE,
                                                  EM_BUFFER_SIZE_MAX / BUFFER_FACTOR);
  em_repeat_task(window, item->task, settings);
}

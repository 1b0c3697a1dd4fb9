/* A function's source file with the cost of each line. The function is held by name, so it outlasts new
 * selections and symbols. What is missing is said above the lines, beside the button that mends it. */
#include "analysis/views/listing.h"
#include "analysis/views/source-folders.h"
#include "base/error.h"
#include "base/text.h"
#include "widgets/canvas.h"
#include "widgets/parts.h"
#include "widgets/views/view-parts.h"

#define CHOOSER "em-chooser"

typedef struct {
  char *symbol, *library; /* Either may be NULL. */
} Wanted;

typedef struct {
  GtkWidget *view, *notice, *locate, *import;
  GtkLabel *name, *path, *advice;
  EmTableView *lines;
  Wanted wanted;
  gboolean opens; /* The next listing opens at its hottest line. */
  EmListing *listing;
} Source;

static void free_wanted(gpointer data) {
  g_autofree Wanted *wanted = data;
  g_free(wanted->symbol);
  g_free(wanted->library);
}

static void want(Source *self, const char *symbol, const char *library) {
  const Wanted old = self->wanted;
  self->wanted = (Wanted){g_strdup(symbol), g_strdup(library)};
  g_free(old.symbol);
  g_free(old.library);
}

void em_source_view_show(GtkWidget *view, const char *symbol, const char *library) {
  Source *self = em_profile_view_state(view);
  want(self, symbol, library);
  self->opens = TRUE;
  em_profile_view_invalidate(view);
}

static gpointer ask(GtkWidget *view) {
  const Source *self = em_profile_view_state(view);
  return g_memdup2(&(Wanted){g_strdup(self->wanted.symbol), g_strdup(self->wanted.library)}, sizeof(Wanted));
}

static gpointer compute(const EmRequest *request) {
  const Wanted *wanted = request->question;
  g_autoptr(EmCosts) costs = em_costs_build(request->digest->recording, request->selection, request->stacks);
  return em_listing_build(costs, wanted->symbol, wanted->library);
}

static void set_text(GtkLabel *label, const char *text) {
  g_autofree char *printable = em_text_printable(text ? text : "");
  gtk_label_set_text(label, printable);
}

static void advise(Source *self, const char *advice) {
  set_text(self->advice, advice);
  gtk_widget_set_visible(self->notice, advice != NULL);
}

static void show(GtkWidget *view, gpointer result) {
  Source *self = em_profile_view_state(view);
  g_autoptr(EmListing) old = self->listing;
  const EmListing *listing = self->listing = result;
  const gboolean opens = self->opens || !old || old->outcome != listing->outcome ||
                         g_strcmp0(old->symbol, listing->symbol) != 0 ||
                         g_strcmp0(old->path, listing->path) != 0;
  set_text(self->name, listing->symbol);
  set_text(self->path, listing->path       ? listing->path
                       : listing->recorded ? listing->recorded
                                           : listing->library);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->path), gtk_label_get_text(self->path));
  advise(self, listing->advice);
  gtk_widget_set_visible(self->locate, listing->recorded != NULL);
  gtk_widget_set_visible(self->import, listing->outcome == EM_LISTING_NO_LINES);
  em_table_view_set_table(self->lines, listing->table);
  if (opens)
    em_table_view_select(self->lines, listing->hottest, TRUE);
  if (self->opens)
    gtk_widget_grab_focus(GTK_WIDGET(self->lines));
  /* A growing recording does not take the file from under the reader. */
  if (!self->wanted.symbol && listing->recorded)
    want(self, listing->symbol, listing->library);
  self->opens = FALSE;
}

static void on_folder_chosen(GtkFileChooser *chooser, int response, GtkWidget *view) {
  Source *self = em_profile_view_state(view);
  g_autoptr(GFile) folder = response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file(chooser) : NULL;
  g_autoptr(GError) error = NULL;
  if (!folder || !self->listing->recorded)
    return;
  if (!g_file_peek_path(folder))
    advise(self, _("Only files on this machine can be opened."));
  else if (em_source_folders_add(self->listing->recorded, g_file_peek_path(folder), &error))
    em_profile_view_invalidate(view);
  else
    advise(self, error->message);
}

/* The dialog belongs to the view, until the next one replaces it. */
static void choose_folder(GtkWidget *view) {
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new(_("Choose the Source Folder"), GTK_WINDOW(gtk_widget_get_root(view)),
                                  GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, NULL, NULL);
  g_object_set_data_full(G_OBJECT(view), CHOOSER, chooser, g_object_unref);
  gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(chooser), TRUE);
  g_signal_connect_object(chooser, "response", G_CALLBACK(on_folder_chosen), view, 0);
  gtk_native_dialog_show(GTK_NATIVE_DIALOG(chooser));
}

static char *format_cost(const EmTable *table, guint32 row, guint column) {
  return em_table_cell(table, row, column).number > 0 ? em_table_format(table, row, column) : g_strdup("");
}

static void set_up_code(GtkListItemFactory *factory, GtkListItem *item) {
  GtkWidget *code = em_view_text_new(30);
  gtk_widget_add_css_class(code, "monospace");
  gtk_list_item_set_child(item, code);
}

/* The greater a line's total, the warmer its ground. */
static void show_code(GtkWidget *cell, const EmRowItem *item, gpointer data) {
  const EmListing *listing = ((const Source *)data)->listing;
  const double total = em_table_cell(item->table, item->shown.row, EM_LISTING_TOTAL).number;
  const EmColor heat = em_current_theme()->heat;
  g_autoptr(PangoAttrList) look = pango_attr_list_new();
  if (total > 0 && total <= listing->greatest_total) {
    pango_attr_list_insert(
        look, pango_attr_background_new((heat >> 16) * 257, (heat >> 8 & 0xff) * 257, (heat & 0xff) * 257));
    pango_attr_list_insert(look,
                           pango_attr_background_alpha_new(
                               (guint16)(G_MAXUINT16 * (0.08 + 0.34 * total / listing->greatest_total))));
  }
  gtk_inscription_set_attributes(GTK_INSCRIPTION(cell), look);
  gtk_inscription_set_text(GTK_INSCRIPTION(cell),
                           em_table_cell(item->table, item->shown.row, EM_LISTING_TEXT).text);
}

static GtkWidget *make_lines(Source *self, EmDocument *document) {
  static const EmColumnLook looks[] = {{EM_LISTING_LINE, 6},
                                       {EM_LISTING_OWN, 9, FALSE, format_cost},
                                       {EM_LISTING_TOTAL, 9, FALSE, format_cost},
                                       {EM_LISTING_SHARE, 7, FALSE, format_cost}};
  GtkWidget *lines = em_table_view_new(document, &em_table_source);
  self->lines = EM_TABLE_VIEW(lines);
  em_view_set_looks(self->lines, looks, G_N_ELEMENTS(looks));
  em_view_set_cells(self->lines, EM_LISTING_TEXT, G_CALLBACK(set_up_code), show_code, self);
  gtk_column_view_column_set_expand(em_table_view_column(self->lines, EM_LISTING_TEXT), TRUE);
  em_table_view_sort(self->lines, EM_LISTING_LINE, TRUE);
  gtk_widget_set_vexpand(lines, TRUE);
  return lines;
}

static GtkWidget *make_bar(Source *self) {
  GtkWidget *bar = em_view_bar_new();
  self->name = GTK_LABEL(em_label_new("", "heading"));
  self->path = GTK_LABEL(em_label_new("", "dim-label"));
  self->locate = g_object_new(GTK_TYPE_BUTTON, "label", _("Source Folder…"), "tooltip-text",
                              _("Point at a source tree that has moved"), "visible", FALSE, NULL);
  self->import = g_object_new(GTK_TYPE_BUTTON, "label", _("Import Symbols…"), "action-name",
                              "win.import-symbols", "visible", FALSE, NULL);
  g_object_set(self->path, "hexpand", TRUE, "ellipsize", PANGO_ELLIPSIZE_START, NULL);
  gtk_box_append(GTK_BOX(bar), GTK_WIDGET(self->name));
  gtk_box_append(GTK_BOX(bar), GTK_WIDGET(self->path));
  gtk_box_append(GTK_BOX(bar), self->locate);
  gtk_box_append(GTK_BOX(bar), self->import);
  return bar;
}

static void free_source(gpointer data) {
  g_autofree Source *self = data;
  want(self, NULL, NULL);
  g_clear_pointer(&self->listing, em_listing_free);
}

GtkWidget *em_source_view_new(EmDocument *document, const EmStackOptions *options) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_listing_free, ask, free_wanted};
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
  Source *self = g_new0(Source, 1);
  self->advice =
      g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "lines", 3,
                   "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "margin-top", 4, "margin-bottom", 4, NULL);
  self->notice = g_object_new(ADW_TYPE_BIN, "child", self->advice, "visible", FALSE, NULL);
  gtk_widget_add_css_class(self->notice, "notice");
  gtk_box_append(GTK_BOX(box), make_bar(self));
  gtk_box_append(GTK_BOX(box), gtk_separator_new(GTK_ORIENTATION_HORIZONTAL));
  gtk_box_append(GTK_BOX(box), self->notice);
  gtk_box_append(GTK_BOX(box), make_lines(self, document));
  self->view = em_profile_view_new(box, self, free_source, document, &updates, options);
  g_signal_connect_object(self->locate, "clicked", G_CALLBACK(choose_folder), self->view, G_CONNECT_SWAPPED);
  return self->view;
}

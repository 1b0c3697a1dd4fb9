#include "app/compare/compare-page.h"

#include "app/compare/baseline-button.h"
#include "app/compare/results.h"
#include "base/error.h"
#include "base/text.h"
#include "widgets/time-bar.h"
#include "widgets/updater.h"

struct _EmComparePage {
  AdwBin parent_instance;
  GtkLabel *role, *hint, *headline, *notes;
  GtkToggleButton *swap, *invert;
  GtkDropDown *basis;
  GtkWidget *search;
  GtkStack *states;
  GtkStackSwitcher *switcher;
  AdwStatusPage *message;
  AdwBin *time_bar, *results;

  EmDocument *document;
  EmSource *source;     /* NULL where the baseline is the document's own recording. */
  EmDocument *baseline; /* With a selection of its own; NULL until there is one. */
  EmUpdater *updater;
};

G_DEFINE_FINAL_TYPE(EmComparePage, em_compare_page, ADW_TYPE_BIN)

/* It is asked on the main thread, and answered on another. */
typedef struct {
  EmDigest *digest; /* The baseline's; NULL without one. */
  EmRange range;
  EmBasis basis;
  gboolean is_swapped, invert;
} Question;

typedef struct {
  EmComparison *comparison;
  EmDigest *earlier;
  GError *error;
} Answer;

static gpointer ask(GtkWidget *widget) {
  const EmComparePage *self = EM_COMPARE_PAGE(widget);
  Question *question = g_new0(Question, 1);
  if (self->baseline)
    *question =
        (Question){em_digest_ref(em_document_digest(self->baseline)),
                   em_document_selection(self->baseline)->range, gtk_drop_down_get_selected(self->basis),
                   gtk_toggle_button_get_active(self->swap), gtk_toggle_button_get_active(self->invert)};
  return question;
}

static void free_question(gpointer data) {
  g_autofree Question *question = data;
  g_clear_pointer(&question->digest, em_digest_unref);
}

static void free_answer(Answer *answer) {
  g_clear_pointer(&answer->comparison, em_comparison_unref);
  g_clear_pointer(&answer->earlier, em_digest_unref);
  g_clear_error(&answer->error);
  g_free(answer);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, free_answer)

static gpointer compute(const EmRequest *request) {
  const Question *question = request->question;
  Answer *answer = g_new0(Answer, 1);
  if (!question->digest)
    return answer;
  const EmSide own = {request->digest->recording, request->selection};
  g_autoptr(EmSelection) selection =
      em_selection_of_namesakes(&own, question->digest->recording, &answer->error);
  if (!selection)
    return answer;
  selection->range = question->range;
  const EmSide other = {question->digest->recording, selection};
  g_autoptr(EmStackOptions) options = em_stack_options_new();
  options->invert = question->invert;
  answer->earlier = em_digest_ref(question->is_swapped ? request->digest : question->digest);
  answer->comparison =
      em_comparison_new(question->is_swapped ? (EmSide[]){own, other} : (EmSide[]){other, own}, options,
                        question->basis, &answer->error);
  return answer;
}

static void show_message(EmComparePage *self, const char *title, const char *text) {
  g_autofree char *printable = em_text_printable(text), *markup = g_markup_escape_text(printable, -1);
  adw_status_page_set_title(self->message, title);
  adw_status_page_set_description(self->message, markup);
  gtk_stack_set_visible_child_name(self->states, "message");
}

static void show(GtkWidget *widget, gpointer result) {
  EmComparePage *self = EM_COMPARE_PAGE(widget);
  g_autoptr(Answer) answer = result;
  if (answer->error)
    show_message(self, _("Cannot Compare"), answer->error->message);
  if (!answer->comparison)
    return;
  g_autofree char *headline = em_comparison_headline(answer->comparison),
                  *notes = em_comparison_describe(answer->comparison);
  gtk_label_set_text(self->headline, headline ? headline : "");
  gtk_widget_set_visible(GTK_WIDGET(self->headline), headline != NULL);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->notes), notes);
  gtk_label_set_text(self->notes, g_strdelimit(notes, "\n", ' '));
  em_compare_results_show(EM_COMPARE_RESULTS(em_compare_page_results(self)), answer->comparison,
                          answer->earlier);
  gtk_stack_set_visible_child_name(self->states, "results");
}

static void on_question_changed(EmComparePage *self) {
  gtk_label_set_text(self->hint,
                     adw_bin_get_child(self->time_bar) ? _("Drag below to narrow this side.") : "");
  gtk_label_set_text(self->role, gtk_toggle_button_get_active(self->swap) ? _("After") : _("Before"));
  if (self->updater)
    em_updater_invalidate(self->updater);
}

static void follow_digest(EmComparePage *self, EmDocument *origin) {
  if (self->baseline && origin == (self->source ? self->source->document : self->document)) {
    em_document_set_digest(self->baseline, em_document_digest(origin));
    if (self->source)
      on_question_changed(self);
  }
}

/* `origin` may be NULL. */
static void set_baseline(EmComparePage *self, EmDocument *origin) {
  g_clear_object(&self->baseline);
  self->baseline = origin ? em_document_new(em_document_digest(origin), em_document_title(origin)) : NULL;
  const gboolean has_time = origin && em_recording_has_time(em_document_digest(origin)->recording);
  adw_bin_set_child(self->time_bar, has_time ? em_time_bar_new(self->baseline) : NULL);
  if (origin) {
    g_signal_connect_object(self->baseline, "selection-changed", G_CALLBACK(on_question_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_handlers_disconnect_by_func(origin, follow_digest, self);
    g_signal_connect_object(origin, "digest-changed", G_CALLBACK(follow_digest), self, G_CONNECT_SWAPPED);
  }
  on_question_changed(self);
}

static void on_source_changed(EmComparePage *self) {
  if (self->source->state == EM_SOURCE_FAILED)
    show_message(self, _("Cannot Open the File"), self->source->failure);
  else if (self->source->document && !self->baseline)
    set_baseline(self, self->source->document);
}

/* The longer part beside the selected range; without one, the two halves. */
static void choose_ranges(EmComparePage *self) {
  EmRecording *recording = em_document_digest(self->document)->recording;
  const EmRange all = em_recording_span(recording);
  EmRange own = em_selection_span(em_document_selection(self->document), recording);
  if (own.from <= all.from && own.to >= all.to) {
    own.from = all.from + (all.to - all.from) / 2;
    em_document_select_range(self->document, own, FALSE);
  }
  em_document_select_range(self->baseline,
                           own.from - all.from >= all.to - own.to ? (EmRange){all.from, own.from}
                                                                  : (EmRange){own.to, all.to},
                           FALSE);
}

static void on_chosen(EmComparePage *self, EmSource *source) {
  if (self->source)
    g_signal_handlers_disconnect_by_func(self->source, on_source_changed, self);
  g_set_object(&self->source, source);
  show_message(self, _("Comparing…"), "");
  set_baseline(self, source ? NULL : self->document);
  if (!source) {
    choose_ranges(self);
    return;
  }
  g_signal_connect_object(source, "changed", G_CALLBACK(on_source_changed), self, G_CONNECT_SWAPPED);
  em_source_open(source);
  on_source_changed(self);
}

static void on_search_changed(EmComparePage *self, GtkEditable *entry) {
  em_compare_results_search(EM_COMPARE_RESULTS(em_compare_page_results(self)), gtk_editable_get_text(entry));
}

static void offer_tools(EmComparePage *self) {
  const char *view = gtk_stack_get_visible_child_name(gtk_stack_switcher_get_stack(self->switcher));
  gtk_widget_set_visible(GTK_WIDGET(self->invert), g_strcmp0(view, "functions") == 0);
  gtk_widget_set_visible(self->search, g_strcmp0(view, "charts") != 0);
}

GtkWidget *em_compare_page_results(EmComparePage *self) {
  return adw_bin_get_child(self->results);
}

GtkWidget *em_compare_page_new(EmDocument *document) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)free_answer, ask, free_question};
  EmComparePage *self = g_object_new(EM_TYPE_COMPARE_PAGE, NULL);
  GtkWidget *results = em_compare_results_new(document);
  self->document = g_object_ref(document);
  self->updater = em_updater_attach(GTK_WIDGET(self), document, &updates, NULL, NULL);
  adw_bin_set_child(self->results, results);
  gtk_stack_switcher_set_stack(self->switcher, em_compare_results_views(EM_COMPARE_RESULTS(results)));
  g_signal_connect_object(gtk_stack_switcher_get_stack(self->switcher), "notify::visible-child",
                          G_CALLBACK(offer_tools), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET(self);
}

static void finalize(GObject *object) {
  EmComparePage *self = EM_COMPARE_PAGE(object);
  g_clear_object(&self->baseline);
  g_clear_object(&self->source);
  g_clear_object(&self->document);
  G_OBJECT_CLASS(em_compare_page_parent_class)->finalize(object);
}

static void em_compare_page_class_init(EmComparePageClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_type_ensure(EM_TYPE_BASELINE_BUTTON);
  gtk_widget_class_set_css_name(widget_class, "compare");
  gtk_widget_class_set_template_from_resource(widget_class, "/io/github/emberline/Emberline/compare-page.ui");
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, role);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, hint);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, headline);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, notes);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, swap);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, invert);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, basis);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, search);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, states);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, switcher);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, message);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, time_bar);
  gtk_widget_class_bind_template_child(widget_class, EmComparePage, results);
  gtk_widget_class_bind_template_callback(widget_class, on_chosen);
  gtk_widget_class_bind_template_callback(widget_class, on_question_changed);
  gtk_widget_class_bind_template_callback(widget_class, on_search_changed);
}

static void em_compare_page_init(EmComparePage *self) {
  gtk_widget_init_template(GTK_WIDGET(self));
}

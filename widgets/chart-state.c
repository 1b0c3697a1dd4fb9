#include "widgets/chart-state.h"

#define KEY "em-chart-state"

G_DEFINE_FINAL_TYPE(EmChartState, em_chart_state, G_TYPE_OBJECT)

static void announce(EmChartState *self) {
  if (self->chart && em_chart_find(self->chart, self->isolated) < 0)
    self->isolated = (EmPick){0};
  for (guint line = 0; line < self->looks->len; line++) {
    EmLineLook *look = &g_array_index(self->looks, EmLineLook, line);
    look->is_hidden = self->isolated.id ? !em_pick_equal(look->owner, self->isolated)
                                        : em_picks_have(self->hidden, look->owner);
  }
  g_signal_emit_by_name(self, "changed");
}

static GArray *list_lines(const EmChartState *self) {
  GArray *owners = em_picks_new();
  for (guint line = 0; self->chart && line < self->chart->count; line++)
    g_array_append_val(owners, self->chart->lines[line].owner);
  return owners;
}

typedef struct {
  EmChartSpec spec;
  EmTable *ranking; /* NULL unless it is still good. */
  GArray *ticks;
  GArray *places; /* EmPick: lines that are to stay where they are. */
} Question;

static gpointer ask(GtkWidget *page) {
  const EmChartState *self = g_object_get_data(G_OBJECT(page), KEY);
  const EmDigest *digest = em_document_digest(self->document);
  const gboolean has_grown = self->chart && self->chart->ranking->recording != digest->recording;
  const Question question = {
      self->spec, self->is_ranked && self->chart && !has_grown ? em_table_ref(self->chart->ranking) : NULL,
      self->ticks ? g_array_copy(self->ticks) : NULL,
      self->is_ranked && has_grown && digest->is_growing ? list_lines(self) : em_picks_new()};
  return g_memdup2(&question, sizeof question);
}

static void free_question(gpointer data) {
  g_autofree Question *question = data;
  g_clear_pointer(&question->ranking, em_table_unref);
  g_clear_pointer(&question->ticks, g_array_unref);
  g_array_unref(question->places);
}

static void keep_places(GArray *top, const GArray *places) {
  for (guint place = 0; place < MIN(top->len, places->len); place++) {
    for (guint i = 0; i < top->len; i++) {
      const EmPick owner = g_array_index(top, EmPick, i);
      if (!em_pick_equal(owner, g_array_index(places, EmPick, place)))
        continue;
      g_array_index(top, EmPick, i) = g_array_index(top, EmPick, place);
      g_array_index(top, EmPick, place) = owner;
    }
  }
}

static gpointer compute(const EmRequest *request) {
  const Question *question = request->question;
  g_autoptr(EmTable) ranking =
      question->ranking ? em_table_ref(question->ranking)
                        : em_ranking_build(&question->spec, request->digest->recording, request->selection);
  g_autoptr(GArray) top = em_ranking_top(ranking, question->spec.top);
  keep_places(top, question->places);
  return em_chart_new(&question->spec, ranking, request->selection->range,
                      question->ticks ? question->ticks : top);
}

/* When the recording has ended, the processes get the colours that they now have on the other pages. */
static void show(GtkWidget *page, gpointer result) {
  EmChartState *self = g_object_get_data(G_OBJECT(page), KEY);
  const EmDigest *digest = em_document_digest(self->document);
  g_autoptr(EmChart) old = self->chart;
  g_autoptr(GArray) earlier = self->looks;
  self->chart = result;
  self->looks =
      em_looks_choose(digest, self->chart, self->was_growing && !digest->is_growing ? NULL : earlier);
  self->was_growing = digest->is_growing;
  self->is_ranked = TRUE;
  announce(self);
}

static void update(EmChartState *self) {
  em_updater_invalidate(self->updater);
  announce(self);
}

void em_chart_state_rank_by(EmChartState *self, const char *key) {
  self->is_ranked &= g_str_equal(key, self->spec.rank);
  self->spec.rank = key;
  g_clear_pointer(&self->ticks, g_array_unref);
  update(self);
}

gboolean em_chart_state_is_ticked(EmChartState *self, EmPick owner) {
  return self->ticks ? em_picks_have(self->ticks, owner)
                     : self->chart && em_chart_find(self->chart, owner) >= 0;
}

void em_chart_state_tick(EmChartState *self, EmPick owner, gboolean is_ticked) {
  if (!self->ticks)
    self->ticks = list_lines(self);
  em_picks_set(self->ticks, owner, is_ticked);
  em_picks_set(self->hidden, owner, FALSE);
  self->isolated = (EmPick){0};
  update(self);
}

void em_chart_state_untick_all(EmChartState *self) {
  g_clear_pointer(&self->ticks, g_array_unref);
  self->ticks = em_picks_new();
  update(self);
}

gboolean em_chart_state_is_default(EmChartState *self) {
  return !self->ticks && !self->hidden->len && !self->isolated.id &&
         g_str_equal(self->spec.rank, self->defaults->rank);
}

void em_chart_state_reset(EmChartState *self) {
  g_array_set_size(self->hidden, 0);
  self->isolated = (EmPick){0};
  em_chart_state_rank_by(self, self->defaults->rank);
}

/* Whatever is out of sight stays so, even if only because another line was isolated. */
void em_chart_state_toggle_hidden(EmChartState *self, EmPick owner) {
  for (guint line = 0; line < self->looks->len; line++) {
    const EmLineLook *look = &g_array_index(self->looks, EmLineLook, line);
    em_picks_set(self->hidden, look->owner, look->is_hidden != em_pick_equal(look->owner, owner));
  }
  self->isolated = (EmPick){0};
  announce(self);
}

void em_chart_state_toggle_isolated(EmChartState *self, EmPick owner) {
  self->isolated = em_pick_equal(owner, self->isolated) ? (EmPick){0} : owner;
  announce(self);
}

void em_chart_state_highlight(EmChartState *self, EmPick owner) {
  if (em_pick_equal(owner, self->highlighted))
    return;
  self->highlighted = owner;
  g_signal_emit_by_name(self, "highlight-changed");
}

static void on_selection_changed(EmChartState *self) {
  g_autoptr(EmSelection) old = self->selection;
  self->selection = em_selection_copy(em_document_selection(self->document));
  self->is_ranked = FALSE;
  if (!em_picks_equal(old->picks, self->selection->picks))
    g_clear_pointer(&self->ticks, g_array_unref);
}

EmChartState *em_chart_state_attach(GtkWidget *page, EmDocument *document, const EmChartSpec *spec) {
  static const EmUpdaterClass updates = {compute, show, (GDestroyNotify)em_chart_unref, ask, free_question};
  EmChartState *self = g_object_new(EM_TYPE_CHART_STATE, NULL);
  self->document = g_object_ref(document);
  self->selection = em_selection_copy(em_document_selection(document));
  self->defaults = spec;
  self->spec = *spec;
  g_object_set_data_full(G_OBJECT(page), KEY, self, g_object_unref);
  /* Before the updater, which asks its question at the same signal. */
  g_signal_connect_object(document, "selection-changed", G_CALLBACK(on_selection_changed), self,
                          G_CONNECT_SWAPPED);
  self->updater = em_updater_attach(page, document, &updates, NULL, NULL);
  return self;
}

static void finalize(GObject *object) {
  EmChartState *self = EM_CHART_STATE(object);
  g_clear_pointer(&self->chart, em_chart_unref);
  g_clear_pointer(&self->ticks, g_array_unref);
  g_array_unref(self->looks);
  g_array_unref(self->hidden);
  em_selection_free(self->selection);
  g_object_unref(self->document);
  G_OBJECT_CLASS(em_chart_state_parent_class)->finalize(object);
}

static void em_chart_state_class_init(EmChartStateClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("changed", EM_TYPE_CHART_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new("highlight-changed", EM_TYPE_CHART_STATE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
               0);
}

static void em_chart_state_init(EmChartState *self) {
  self->looks = g_array_new(FALSE, FALSE, sizeof(EmLineLook));
  self->hidden = em_picks_new();
}

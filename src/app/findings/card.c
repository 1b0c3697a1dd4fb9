/* One finding. A card is filled anew rather than replaced, so that a click survives a growing recording. */
#include "app/findings/parts.h"

#include "base/error.h"

#define KEY "em-card"

typedef struct {
  GtkWidget *badge, *title, *evidence, *advice, *prove;
} Card;

static GtkWidget *paragraph_new(const char *css_class) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "wrap", TRUE, "wrap-mode",
                                  PANGO_WRAP_WORD_CHAR, "selectable", TRUE, "can-focus", FALSE, NULL);
  gtk_widget_add_css_class(label, css_class);
  return label;
}

static GtkWidget *button_new(const char *label, const char *action, guint index) {
  GtkWidget *button = gtk_button_new_with_label(label);
  gtk_actionable_set_action_target(GTK_ACTIONABLE(button), "u", index);
  gtk_actionable_set_action_name(GTK_ACTIONABLE(button), action);
  return button;
}

GtkWidget *em_finding_card_new(guint index) {
  const Card card = {g_object_new(GTK_TYPE_LABEL, "valign", GTK_ALIGN_START, NULL), paragraph_new("heading"),
                     paragraph_new("evidence"), paragraph_new("advice"),
                     button_new(_("Record Proof"), "findings.prove", index)};
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12),
            *head = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8),
            *texts = gtk_box_new(GTK_ORIENTATION_VERTICAL, 4),
            *buttons = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6),
            *show = button_new(_("Show Me"), "findings.show", index);
  gtk_widget_set_tooltip_text(show, _("Select this time and process on the page that proves it"));
  gtk_widget_add_css_class(card.badge, "severity");
  gtk_widget_add_css_class(box, "card");
  gtk_widget_add_css_class(box, "finding");
  gtk_box_append(GTK_BOX(head), card.badge);
  gtk_box_append(GTK_BOX(head), card.title);
  gtk_box_append(GTK_BOX(texts), head);
  gtk_box_append(GTK_BOX(texts), card.evidence);
  gtk_box_append(GTK_BOX(texts), card.advice);
  gtk_box_append(GTK_BOX(buttons), show);
  gtk_box_append(GTK_BOX(buttons), card.prove);
  gtk_box_append(GTK_BOX(box), texts);
  gtk_box_append(GTK_BOX(box), buttons);
  g_object_set_data_full(G_OBJECT(box), KEY, g_memdup2(&card, sizeof card), g_free);
  return box;
}

/* The same text keeps what the user has selected of it. */
static void set_text(GtkWidget *label, const char *text) {
  if (!g_str_equal(gtk_label_get_text(GTK_LABEL(label)), text))
    gtk_label_set_text(GTK_LABEL(label), text);
}

void em_finding_card_show(GtkWidget *box, const EmFinding *finding, gboolean can_rerun) {
  const Card *card = g_object_get_data(G_OBJECT(box), KEY);
  g_autofree char *proof = em_proof_describe(&finding->proof),
                  *advice = g_strjoin(" ", "→", finding->advice, can_rerun ? NULL : proof, NULL);
  em_style_by_severity(card->badge, finding);
  set_text(card->badge, em_severity_title(finding->severity));
  set_text(card->title, finding->title);
  set_text(card->evidence, finding->evidence);
  set_text(card->advice, advice);
  gtk_widget_set_visible(card->prove, proof && can_rerun);
  gtk_widget_set_tooltip_text(card->prove, proof);
}

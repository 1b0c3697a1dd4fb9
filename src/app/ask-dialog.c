#include "app/ask-dialog.h"

#include "app/node-item.h"
#include "base/error.h"

#include <adwaita.h>

#define CANCEL_CHECK_MS 100

/* It lives on the stack of the asking thread, which waits until the main thread has pushed it into `done`. */
typedef struct {
  const char *node, *prompt;
  EmAskKind kind;
  const EmProgress *progress;
  GAsyncQueue *done;
  GtkWindow *dialog;
  GtkEditable *entry;
  guint timer;
  char *answer;
} Question;

static void on_response(GtkWidget *dialog, const char *response, Question *question) {
  if (g_str_equal(response, "accept"))
    question->answer = g_strdup(question->entry ? gtk_editable_get_text(question->entry) : "yes");
  /* GTK 4.8 would tell a password entry that it lost the focus after freeing it. */
  gtk_window_set_focus(question->dialog, NULL);
  g_source_remove(question->timer);
  g_signal_handlers_disconnect_by_data(dialog, question);
  g_autoptr(GAsyncQueue) done = g_async_queue_ref(question->done);
  g_async_queue_push(done, question);
}

static gboolean close_if_cancelled(gpointer data) {
  const Question *question = data;
  if (em_progress_is_cancelled(question->progress))
    gtk_window_close(question->dialog);
  return G_SOURCE_CONTINUE;
}

/* The dialog that the user is working in, so that the question comes in front of it. */
static GtkWindow *find_parent(void) {
  GtkWindow *parent = gtk_application_get_active_window(GTK_APPLICATION(g_application_get_default()));
  GListModel *windows = gtk_window_get_toplevels();
  for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
    g_autoptr(GtkWindow) window = g_list_model_get_item(windows, i);
    if (gtk_window_get_modal(window) && gtk_widget_get_visible(GTK_WIDGET(window)))
      parent = window;
  }
  return parent;
}

static gboolean show(gpointer data) {
  Question *question = data;
  const gboolean is_secret = question->kind == EM_ASK_SECRET;
  g_autofree char *title = em_node_title(question->node), *prompt = g_utf8_make_valid(question->prompt, -1);
  char *typing_hint = is_secret ? NULL : strstr(prompt, " (yes/no"); /* There are buttons for that. */
  if (typing_hint)
    memcpy(typing_hint, "?", sizeof "?");
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG(adw_message_dialog_new(find_parent(), NULL, NULL));
  /* A hyphen at the end of a line would pass for part of a fingerprint. */
  adw_message_dialog_format_body_markup(dialog, "<span insert_hyphens='false'>%s</span>", g_strstrip(prompt));
  adw_message_dialog_format_heading(dialog, is_secret ? _("Log In to “%s”") : _("Trust “%s”?"), title);
  adw_message_dialog_add_responses(dialog, "cancel", _("_Cancel"), "accept",
                                   is_secret ? _("_Log In") : _("_Trust and Connect"), NULL);
  adw_message_dialog_set_close_response(dialog, "cancel");
  /* A key that was meant for another window must not accept a host. */
  adw_message_dialog_set_default_response(dialog, is_secret ? "accept" : "cancel");
  if (is_secret) {
    question->entry =
        g_object_new(GTK_TYPE_PASSWORD_ENTRY, "show-peek-icon", TRUE, "activates-default", TRUE, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(question->entry), GTK_ACCESSIBLE_PROPERTY_LABEL, prompt,
                                   -1);
    adw_message_dialog_set_extra_child(dialog, GTK_WIDGET(question->entry));
    adw_message_dialog_set_response_appearance(dialog, "accept", ADW_RESPONSE_SUGGESTED);
  }
  question->dialog = GTK_WINDOW(dialog);
  question->timer = g_timeout_add(CANCEL_CHECK_MS, close_if_cancelled, question);
  g_signal_connect(dialog, "response", G_CALLBACK(on_response), question);
  gtk_window_set_destroy_with_parent(question->dialog, FALSE);
  gtk_window_present(question->dialog);
  if (is_secret)
    gtk_widget_grab_focus(GTK_WIDGET(question->entry));
  return G_SOURCE_REMOVE;
}

char *em_ask_in_dialog(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress) {
  g_autoptr(GAsyncQueue) done = g_async_queue_new();
  Question question = {node, prompt, kind, progress, done};
  g_idle_add(show, &question);
  g_async_queue_pop(done);
  return question.answer;
}

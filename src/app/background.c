#include "app/background.h"

typedef struct {
  void (*work)(gpointer job);
  void (*done)(gpointer job);
  gpointer job;
} Errand;

static gboolean finish(gpointer data) {
  g_autofree Errand *errand = data;
  errand->done(errand->job);
  return G_SOURCE_REMOVE;
}

static gpointer run(gpointer data) {
  Errand *errand = data;
  errand->work(errand->job);
  g_idle_add_full(G_PRIORITY_DEFAULT, finish, errand, NULL);
  return NULL;
}

/* Not GTask's pool: tasks and logins take minutes, and ten of them would hold up every analysis. */
void em_in_background(void (*work)(gpointer job), void (*done)(gpointer job), gpointer job) {
  Errand *errand = g_new(Errand, 1);
  *errand = (Errand){work, done, job};
  g_thread_unref(g_thread_new("background", run, errand));
}

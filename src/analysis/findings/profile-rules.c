/* The rules on one function that dominates, and on data that cannot be trusted. */
#include "analysis/findings/rules.h"

#include "base/text.h"
#include "store/stacks.h"
#include "store/syscalls.h"

#define FEWEST_SAMPLES 50
#define HOT_SHARE 0.4
#define HOT_LEAD 1.5
#define LEAST_SHARE_OF_ALL 0.05
/* Beyond this, the two shares that the finding gives would look like an error. */
#define NOTABLE_DIFFERENCE 0.01

#define SOME_POOR_SHARE 0.2
#define MANY_LOST 0.1
#define SOME_LOST 0.01

void em_rule_hot_function(EmInquiry *inquiry, EmActor *actor) {
  const EmStackTotal all = em_stacks_with(actor->samples, 0, 0);
  double weights[2];
  const EmFrameRow *frame =
      all.count >= FEWEST_SAMPLES && all.weight >= LEAST_SHARE_OF_ALL * inquiry->sample_weight
          ? em_hottest_frame(inquiry, actor->samples, 0, weights)
          : NULL;
  const char *name = frame ? em_catalog_text(inquiry->catalog, frame->symbol) : NULL;
  if (!name || *name == '[' || weights[0] < HOT_SHARE * all.weight || weights[0] < HOT_LEAD * weights[1])
    return;
  const EmStacks *stacks = em_recording_stacks(inquiry->recording);
  g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(EmStackTotal));
  for (guint i = 0; i < actor->samples->len; i++) {
    const EmStackTotal *total = &g_array_index(actor->samples, EmStackTotal, i);
    const EmFrameRow *innermost = &stacks->frames[stacks->nodes[total->stack].frame];
    if (innermost->symbol == frame->symbol && innermost->library == frame->library)
      g_array_append_vals(own, total, 1);
  }
  const EmStackTotal hot = em_stacks_with(own, 0, 0);
  EmFinding *finding =
      em_raise(inquiry, actor, EM_SEVERITY_INFO, all.range, hot.weight * inquiry->sample_time,
               _("The function %s alone takes %.0f%% of %s."), name, 100 * hot.weight / all.weight,
               em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence, _("It was running in %s of %s samples of “%s”."),
                  em_format_count(hot.count).text, em_format_count(all.count).text,
                  em_catalog_text(inquiry->catalog, inquiry->event));
  if (fabs(hot.count / all.count - hot.weight / all.weight) > NOTABLE_DIFFERENCE)
    em_add_sentence(&finding->evidence, _("The percentage goes by their weights, which differ."));
  em_cite_stack(inquiry, finding, hot.stack);
  em_add_sentence(
      &finding->advice,
      _("Make it cheaper, or call it less often. Its source view in Profile, or “report --table source --function NAME”, shows the costly lines."));
  finding->weight = 1e-3 * hot.count / (hot.count + FEWEST_SAMPLES);
  finding->event = inquiry->event;
  finding->place = (EmFindingPlace){"profile", "functions", "self", name};
}

typedef struct {
  double count, most;
  EmActor *worst;
  EmStackId stack;
} Flaw;

static void add_flaw(Flaw *flaw, EmActor *actor, EmStackTotal flawed) {
  flaw->count += flawed.count;
  if (flawed.count > flaw->most)
    *flaw = (Flaw){flaw->count, flawed.count, actor, flawed.stack};
}

static EmFinding *raise_flaw(EmInquiry *inquiry, const Flaw *flaw, double all, const char *title) {
  if (!flaw->worst || all < FEWEST_SAMPLES || flaw->count < SOME_POOR_SHARE * all)
    return NULL;
  EmFinding *finding = em_raise(inquiry, flaw->worst, EM_SEVERITY_INFO, inquiry->range, NAN, "%s", title);
  em_add_sentence(&finding->evidence, _("That is %s of %s samples."), em_format_count(flaw->count).text,
                  em_format_count(all).text);
  if (flaw->worst->pick.id)
    em_add_sentence(&finding->evidence, _("The largest part is in %s."), em_actor_name(inquiry, flaw->worst));
  finding->weight = flaw->count / all;
  finding->event = inquiry->event;
  finding->place.page = "profile";
  return finding;
}

static void judge_symbols(EmInquiry *inquiry, const Flaw *unnamed, double all) {
  EmFinding *finding = raise_flaw(
      inquiry, unnamed, all, _("Many samples are in code without symbols, so hot functions may be hidden."));
  if (!finding)
    return;
  const EmStacks *stacks = em_recording_stacks(inquiry->recording);
  const char *library =
      em_catalog_text(inquiry->catalog, stacks->frames[stacks->nodes[unnamed->stack].frame].library);
  if (library)
    em_add_sentence(&finding->evidence, _("The heaviest place is in %s."), em_text_basename(library));
  em_add_sentence(
      &finding->advice,
      _("Add unstripped files or debug packages with Import Symbols or --symbols. The table Libraries says what each one lacks."));
}

static void judge_stacks(EmInquiry *inquiry, const Flaw *cut, double all, gboolean by_frame_pointers) {
  EmFinding *finding =
      raise_flaw(inquiry, cut, all, _("Many stacks are cut short, so callers get too little of the time."));
  if (!finding)
    return;
  em_add_sentence(
      &finding->advice, "%s",
      by_frame_pointers
          ? _("Build with -fno-omit-frame-pointer, or unwind by DWARF.")
          : _("Add the programs’ files with Import Symbols or --symbols. For very deep stacks, use frame pointers."));
  finding->proof.dwarf = by_frame_pointers;
  finding->place.setting = N_("Call stacks");
}

static double count_warned(const EmCatalog *catalog, const char *kind) {
  const EmWarning *warning = em_catalog_find_warning(catalog, kind);
  return warning ? (double)warning->count : 0;
}

static void judge_losses(EmInquiry *inquiry) {
  const EmCatalog *catalog = inquiry->catalog;
  const double lost_calls = count_warned(catalog, EM_SYSCALLS_LOST),
               lost = count_warned(catalog, "lost_events") + lost_calls;
  double kept = 0;
  for (EmTrackKind kind = EM_TRACK_SCHED; lost > 0 && kind <= EM_TRACK_SAMPLE; kind++)
    kept += (double)em_catalog_count_rows(catalog, kind);
  const GArray *calls = lost_calls > 0 ? em_recording_syscalls(inquiry->recording) : NULL;
  for (guint i = 0; calls && i < calls->len; i++)
    kept += 2 * (double)g_array_index(calls, EmSyscallTotal, i).calls;
  const double share = lost / (lost + kept);
  if (!(share >= SOME_LOST))
    return;
  EmFinding *finding = em_raise(inquiry, NULL, em_warning_if(share >= MANY_LOST), inquiry->range, NAN, "%s",
                                _("Events were lost while recording, so totals are too low."));
  em_add_sentence(&finding->evidence, _("The whole recording lost %s events, about %.0f%% of all."),
                  em_format_count(lost).text, 100 * share);
  em_add_sentence(&finding->advice, _("Use a larger buffer, a lower frequency or fewer kinds of events."));
  finding->weight = share;
  finding->proof.larger_buffer = em_catalog_get(catalog, EM_KEY_COLLECT) != NULL;
  finding->place = (EmFindingPlace){"info", .setting = N_("Buffer per CPU")};
}

/* A walk along missing frame pointers ends, or goes astray, right after the first frame. */
void em_rule_poor_data(EmInquiry *inquiry) {
  const gboolean by_frame_pointers =
      g_strcmp0(em_catalog_get(inquiry->catalog, EM_KEY_CALL_GRAPH), "fp") == 0;
  Flaw unnamed = {0}, cut = {0};
  double all = 0;
  for (guint i = 0; i < inquiry->actors->len; i++) {
    EmActor *actor = em_actor_at(inquiry->actors, i);
    all += em_stacks_with(actor->samples, 0, 0).count;
    add_flaw(&unnamed, actor, em_stacks_with(actor->samples, EM_TRAIT_UNNAMED, 0));
    add_flaw(&cut, actor,
             by_frame_pointers ? em_stacks_with(actor->samples, EM_TRAIT_USER, EM_TRAIT_CALLER)
                               : em_stacks_with(actor->samples, EM_TRAIT_TRUNCATED, 0));
  }
  judge_symbols(inquiry, &unnamed, all);
  judge_stacks(inquiry, &cut, all, by_frame_pointers);
  judge_losses(inquiry);
}

/* The rules on very many cheap system calls, and on many that fail. */
#include "analysis/findings/rules.h"

#include "base/id-map.h"
#include "store/query.h"
#include "store/syscalls.h"

#define FEWEST_CALLS 10000
#define SOME_CALLS_A_SECOND 5000
#define MANY_CALLS_A_SECOND 50000
#define CHEAP_CALL (10.0 * EM_MICROSECOND)
/* ptrace makes every call this many times slower, and so rarer. */
#define PTRACE_FACTOR 10

#define FEWEST_ERRORS 200
#define SOME_FAILING_SHARE 0.25
#define SOME_ERRORS_A_SECOND 50
#define MANY_ERRORS 1000
#define MUCH_FAILING_SHARE 0.9
#define MANY_ERRORS_A_SECOND 500
#define POLLING_ERRORS_A_SECOND 5000

/* One call of all of an actor's threads. */
typedef struct {
  EmSyscallTotal sum;
  const char *name;
  EmRange range;
  double seconds; /* Of its range; NaN where the recording has no time. */
} Call;

static void find_range(const EmInquiry *inquiry, const EmActor *actor, Call *call) {
  for (guint i = 0; i < actor->calls->len; i++) {
    g_auto(EmScan) scan =
        em_scan(inquiry->recording, g_array_index(actor->calls, EmTrackId, i), inquiry->range);
    for (const EmSyscallRow *row; (row = em_scan_next(&scan));)
      if (row->name == call->sum.name)
        em_range_join(&call->range, (EmRange){row->ts, row->ts + MAX(row->dur, 1)});
  }
  call->seconds = em_recording_has_time(inquiry->recording) && em_range_length(call->range) > 1
                      ? em_range_length(call->range) / EM_SECOND
                      : NAN;
}

/* The call with the highest score above zero; its name is NULL if there is none. */
static Call find_call(const EmInquiry *inquiry, const EmActor *actor,
                      gint64 (*score)(const EmInquiry *, const EmSyscallTotal *)) {
  g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(EmSyscallTotal));
  g_auto(EmIdMap) firsts = {0};
  for (guint i = 0; i < actor->calls->len; i++)
    em_syscalls_add_up(inquiry->recording, g_array_index(actor->calls, EmTrackId, i),
                       inquiry->selection->range, totals);
  for (guint i = 0; i < totals->len; i++) {
    EmSyscallTotal *total = &g_array_index(totals, EmSyscallTotal, i);
    if (!em_id_map_get(&firsts, total->name)) {
      em_id_map_set(&firsts, total->name, i + 1);
      continue;
    }
    EmSyscallTotal *first = &g_array_index(totals, EmSyscallTotal, em_id_map_get(&firsts, total->name) - 1);
    em_syscall_total_add(first, total);
    *total = (EmSyscallTotal){0};
  }
  Call call = {0};
  for (guint i = 0; i < totals->len; i++)
    if (score(inquiry, &g_array_index(totals, EmSyscallTotal, i)) > score(inquiry, &call.sum))
      call.sum = g_array_index(totals, EmSyscallTotal, i);
  if ((call.name = em_catalog_text(inquiry->catalog, call.sum.name)))
    find_range(inquiry, actor, &call);
  return call;
}

static double slowdown(const EmInquiry *inquiry) {
  return g_strcmp0(em_catalog_get(inquiry->catalog, EM_KEY_SYSCALL_METHOD), "tracepoints") == 0
             ? 1
             : PTRACE_FACTOR;
}

static gint64 score_cheap(const EmInquiry *inquiry, const EmSyscallTotal *sum) {
  return sum->calls >= FEWEST_CALLS && sum->nanoseconds != EM_UNKNOWN &&
                 (double)sum->nanoseconds <= (double)sum->calls * CHEAP_CALL * slowdown(inquiry)
             ? sum->calls
             : 0;
}

void em_rule_syscall_heavy(EmInquiry *inquiry, EmActor *actor) {
  const Call call = find_call(inquiry, actor, score_cheap);
  const double calls = (double)call.sum.calls, rate = calls / call.seconds;
  if (!call.name || rate * slowdown(inquiry) < SOME_CALLS_A_SECOND)
    return;
  EmFinding *finding = em_raise(
      inquiry, actor, em_warning_if(rate * slowdown(inquiry) >= MANY_CALLS_A_SECOND && call.seconds >= 1),
      call.range, (double)call.sum.nanoseconds, _("Very many cheap %s calls are made by %s."), call.name,
      em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence, _("There were %s calls, of %s each."), em_format_count(calls).text,
                  em_format_duration((double)call.sum.nanoseconds / calls).text);
  if (rate > 0)
    em_add_sentence(&finding->evidence, _("That is %s a second."), em_format_count(round(rate)).text);
  em_cite_stack(inquiry, finding, em_stacks_with(actor->samples, EM_TRAIT_IN_KERNEL, 0).stack);
  em_add_sentence(
      &finding->advice,
      _("Do more in each call: buffer small reads and writes, as setvbuf() does, batch them with writev() or io_uring, and keep results that do not change."));
  finding->place = (EmFindingPlace){"overview", "syscalls", "calls", call.name};
  em_ask_for(inquiry, finding, "samples");
}

static gint64 score_failing(const EmInquiry *inquiry, const EmSyscallTotal *sum) {
  return sum->errors >= FEWEST_ERRORS && (double)sum->errors >= SOME_FAILING_SHARE * (double)sum->calls
             ? sum->errors
             : 0;
}

/* For these, a timeout or "try again" is an everyday answer. */
static gboolean fails_by_design(const char *name) {
  static const char *const parts[] = {"futex", "read",   "recv",  "accept",    "wait",
                                      "poll",  "select", "sleep", "sigreturn", "restart"};
  for (guint i = 0; i < G_N_ELEMENTS(parts); i++)
    if (strstr(name, parts[i]))
      return TRUE;
  return FALSE;
}

void em_rule_failing_syscalls(EmInquiry *inquiry, EmActor *actor) {
  const Call call = find_call(inquiry, actor, score_failing);
  const double errors = (double)call.sum.errors, rate = errors / call.seconds,
               share = fmin(errors / (double)call.sum.calls, 1);
  if (!call.name || rate < SOME_ERRORS_A_SECOND)
    return;
  const gboolean is_usual = fails_by_design(call.name),
                 is_much = errors >= MANY_ERRORS && share >= MUCH_FAILING_SHARE && call.seconds >= 1 &&
                           rate >= (is_usual ? POLLING_ERRORS_A_SECOND : MANY_ERRORS_A_SECOND);
  if (is_usual && share < MUCH_FAILING_SHARE)
    return;
  EmFinding *finding = em_raise(
      inquiry, actor, em_warning_if(is_much), call.range,
      call.sum.nanoseconds == EM_UNKNOWN ? NAN : share * (double)call.sum.nanoseconds,
      _("%.0f%% of the %s calls of %s fail."), 100 * share, call.name, em_actor_name(inquiry, actor));
  em_add_sentence(&finding->evidence, _("There were %s errors in %s calls."), em_format_count(errors).text,
                  em_format_count((double)call.sum.calls).text);
  if (rate > 0)
    em_add_sentence(&finding->evidence, _("That is %s a second."), em_format_count(round(rate)).text);
  em_add_sentence(
      &finding->advice,
      _("See the errors and their arguments with “strace -f -Z -e trace=%s PROGRAM”. Then fix the path or permission, remember the answer, or wait with poll() rather than retrying."),
      strspn(call.name, "abcdefghijklmnopqrstuvwxyz0123456789_") == strlen(call.name) ? call.name : "all");
  finding->place = (EmFindingPlace){"overview", "syscalls", "errors", call.name};
}

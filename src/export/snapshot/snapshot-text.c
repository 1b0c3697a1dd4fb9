#include "export/snapshot/snapshot-text.h"

#include "analysis/names.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "export/plain-text.h"

static void write_text(FILE *stream, const char *before, const char *text, const char *after) {
  g_autofree char *printable = em_text_printable(text ? text : "");
  fprintf(stream, "%s%s%s", before, printable, after);
}

static EmLabel format_id(gint64 id) {
  return id == EM_UNKNOWN ? em_label("%s", "") : em_label("%" G_GINT64_FORMAT, id);
}

static void write_steps(FILE *stream, const EmThreadLook *look, EmStepKind kind, const char *heading) {
  for (guint i = 0; i < look->steps->len; i++) {
    const EmStep *step = em_look_step(look, i);
    if (step->kind != kind)
      continue;
    g_autofree char *place = em_step_place(step);
    if (heading)
      write_text(stream, "  ", g_steal_pointer(&heading), "\n");
    write_text(stream, "    ", step->name, place ? "" : "\n");
    if (place)
      write_text(stream, "  ", place, "\n");
  }
}

static void write_threads(FILE *stream, const EmLooks *looks, EmLookGroup group) {
  enum { COLUMNS = 5 };
  const gboolean has_inner = em_looks_get(looks, group.first)->inner_tid != EM_UNKNOWN;
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  g_autofree char *first = g_strconcat("  ", _("TID"), NULL);
  g_strv_builder_add_many(cells, first, has_inner ? _("Inner TID") : NULL, NULL);
  g_strv_builder_add_many(cells, _("Thread"), _("State"), _("Time"), _("Cgroup"), NULL);
  for (guint32 i = group.first; i < group.first + group.count; i++) {
    const EmThreadLook *look = em_looks_get(looks, i);
    g_autofree char *time = em_look_time(look);
    g_strv_builder_add(cells, em_label("  %s", format_id(look->tid).text).text);
    if (has_inner)
      g_strv_builder_add(cells, format_id(look->inner_tid).text);
    g_strv_builder_add_many(cells, look->name ? look->name : "", em_state_label(look->state),
                            time ? time : "", look->cgroup ? look->cgroup : "", NULL);
  }
  em_write_aligned(stream, cells, COLUMNS + has_inner, has_inner ? 0x3 : 0x1);
}

static void write_group(FILE *stream, const EmLooks *looks, EmLookGroup group) {
  const EmThreadLook *look = em_looks_get(looks, group.first);
  guint32 gaps = 0;
  for (guint32 i = 0; i < group.count; i++)
    gaps |= look[i].gaps;
  g_autofree char *reason = em_gaps_explain(gaps);
  putc('\n', stream);
  fprintf(stream, ngettext("%u thread", "%u threads", group.count), group.count);
  putc('\n', stream);
  write_threads(stream, looks, group);
  write_steps(stream, look, EM_STEP_KERNEL, _("Kernel Stack"));
  write_steps(stream, look, EM_STEP_USER, _("User Stack"));
  if (reason)
    write_text(stream, "  ", reason, "\n");
}

void em_write_looks_grouped(FILE *stream, const EmLooks *looks) {
  if (looks->looks->len == 0)
    return;
  const EmThreadLook *look = em_looks_get(looks, 0);
  fprintf(stream, "%s %s", _("PID"), format_id(look->pid).text);
  if (look->inner_pid != EM_UNKNOWN && look->inner_pid != look->pid)
    fprintf(stream, ", %s %s", _("Inner PID"), format_id(look->inner_pid).text);
  putc('\n', stream);
  write_steps(stream, look, EM_STEP_PROCESS, _("Process Chain"));
  for (guint32 i = 0; i < looks->groups->len; i++)
    write_group(stream, looks, em_looks_group(looks, i));
}

/* The suffixes are those of folded stacks, which diagnose-tools' flame graphs understand. */
static void write_frames(FILE *stream, const EmThreadLook *look, EmStepKind kind) {
  for (guint i = 0; i < look->steps->len; i++) {
    const EmStep *step = em_look_step(look, i);
    if (step->kind != kind)
      continue;
    const guint64 address = kind > EM_STEP_USER           ? 0xffffffffffffff
                            : step->address == EM_UNKNOWN ? 0
                                                          : step->address;
    fprintf(stream, "#%c        0x%" G_GINT64_MODIFIER "x", "@~**^"[kind], address);
    write_text(stream, " ", step->name,
               step->flags & EM_FRAME_INLINED ? "_[i]"
               : step->flags & EM_FRAME_JIT   ? "_[j]"
                                              : "");
    g_autofree char *module = kind == EM_STEP_KERNEL ? em_step_place(step) : NULL;
    if (module)
      write_text(stream, "\t", module, "");
    fputs(kind == EM_STEP_KERNEL    ? "  ([kernel.kallsyms])\n"
          : kind == EM_STEP_USER    ? " ([symbol])\n"
          : kind == EM_STEP_PROCESS ? "  (UNKNOWN)\n"
                                    : " (UNKNOWN)\n",
          stream);
  }
}

/* The last three lines are Emberline's own. Like the others, they mean nothing to a flame graph. */
static void write_preface(FILE *stream, const EmThreadLook *look) {
  fprintf(stream, "线程详细信息： %s\n", format_id(look->tid).text);
  if (look->realtime >= 0)
    fprintf(stream, "    时间：[%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT "].\n", look->realtime / EM_SECOND,
            look->realtime % EM_SECOND / EM_MICROSECOND);
  write_text(stream, "    进程信息： [", look->cgroup, " / ");
  write_text(stream, "", look->name, "]， PID： ");
  fprintf(stream, "%s / %s\n", format_id(look->pid).text, format_id(look->tid).text);
  if (look->inner_tid != EM_UNKNOWN)
    fprintf(stream, "    容器内 PID： %s / %s\n", format_id(look->inner_pid).text,
            format_id(look->inner_tid).text);
  if (look->state)
    write_text(stream, "    线程状态： ", look->state, "\n");
  for (EmStackGap gap = 0; gap < EM_N_GAPS; gap++)
    if (look->gaps >> gap & 1)
      fprintf(stream, "    堆栈不完整： [%s] %s\n", em_gap_words[gap].kind, em_gap_words[gap].message);
}

static gint compare_times(gconstpointer first, gconstpointer second) {
  const EmThreadLook *a = first, *b = second;
  return (a->ts > b->ts) - (a->ts < b->ts);
}

void em_write_looks_report(FILE *stream, const EmLooks *looks) {
  g_autoptr(GArray) ordered = g_array_copy(looks->looks);
  g_array_sort(ordered, compare_times);
  for (guint i = 0; i < ordered->len; i++) {
    const EmThreadLook *look = &g_array_index(ordered, EmThreadLook, i);
    write_preface(stream, look);
    write_text(stream, "##" EM_CGROUP_PREFIX, look->cgroup, "]  ");
    fprintf(stream, "%s      [%03u]  采样命中\n    内核态堆栈：\n", format_id(look->tid).text, i + 1);
    write_frames(stream, look, EM_STEP_KERNEL);
    fputs("    用户态堆栈：\n", stream);
    write_frames(stream, look, EM_STEP_USER);
    write_frames(stream, look, EM_STEP_THREAD);
    fputs("    进程链信息：\n", stream);
    write_frames(stream, look, EM_STEP_PROCESS);
    fputs("##\n", stream);
  }
}

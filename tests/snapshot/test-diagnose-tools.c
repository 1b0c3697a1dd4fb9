/* The reports of diagnose-tools, written here after the formats in its source. */
#include "analysis/snapshot/looks.h"
#include "base/units.h"
#include "import/queries.h"
#include "support/support.h"

#define KERNEL "    内核态堆栈：\n"
#define USER "    用户态堆栈：\n"
#define CHAIN "    进程链信息：\n"
#define LABEL(text) "#*        0xffffffffffffff " text " (UNKNOWN)\n"
#define PROCESS(text) "#^        0xffffffffffffff " text "  (UNKNOWN)\n"
#define IN_KERNEL(name) "#@        0xffffffff81000010 " name "  ([kernel.kallsyms])\n"
#define IN_USER(name) "#~        0x401000 " name " ([symbol])\n"
#define HEADER(tid, rest) "##CGROUP:[/]  " tid "      [001]  采样命中" rest "\n"
#define SHORT(tid, rest) HEADER(tid, rest) KERNEL IN_KERNEL("wait") LABEL("job") "##\n"

static const char task_info[] =
    "线程详细信息： 71\n"
    "    时间：[1600000000:42].\n"
    "    进程信息： [pod [a] 1 / pool worker]， PID： 70 / 71\n"
    "##CGROUP:[pod [a] 1]  71      [001]  采样命中\n" KERNEL IN_KERNEL(
        "disk_wait\t[fastdisk]") "#@        0xffffffff81000020 UNKNOWN\n" IN_KERNEL("sys_read") USER
    "find vma failed\n" IN_USER("_ZN4Pool4takeEi") IN_USER("start_thread") LABEL("pool worker")
        CHAIN PROCESS("serve --tag (a) ##") PROCESS("init") "##\n";
static const char task_stack[] =
    "CGROUP:[pod [a] 1];init;serve --tag (a) ##;pool worker;start_thread;Pool::take(int);sys_read;[kernel.kallsyms]+0xffffffff81000020;disk_wait_[k] 1\n";

static char *fold(const char *text) {
  g_autofree char *path = em_test_write(em_label("%x.log", g_str_hash(text)).text, text, -1);
  g_auto(EmTestRun) run = em_test_run("export", path, "--format=folded");
  g_assert_cmpint(run.status, ==, 0);
  g_autoptr(GString) folded = g_string_new(run.out);
  g_string_replace(folded, "_[k];", ";", 0);
  return g_strdup(folded->str);
}

static void assert_folds(const char *text, const char *expected) {
  g_autofree char *folded = fold(text);
  g_assert_cmpstr(folded, ==, expected);
}

static void test_task_info(void) {
  g_autoptr(EmRecording) recording = em_test_open_text(task_info);
  assert_folds(task_info, task_stack);
  em_assert_rows(
      recording,
      "SELECT ts, pid, tid, thread.name, weight FROM sample JOIN thread USING (utid) JOIN process USING (upid)",
      "1600000000000042000|70|71|pool worker|1\n");
  em_assert_rows(recording, "SELECT library FROM frame WHERE symbol = 'disk_wait'", "[fastdisk]\n");
  em_assert_rows(recording, WARNINGS, "");
  g_autoptr(EmLooks) looks = em_looks_new(recording, NULL);
  g_assert_cmpstr(em_looks_get(looks, 0)->cgroup, ==, "pod [a] 1");
  g_assert_null(em_looks_get(looks, 0)->state);
  g_assert_cmpint(em_looks_get(looks, 0)->inner_tid, ==, EM_UNKNOWN);
}

static void test_prefixes(void) {
  g_autoptr(GString) log = g_string_new("[root@box ~]# diagnose-tools task-info --report\n");
  g_auto(GStrv) lines = g_strsplit(task_info, "\n", -1);
  for (int i = 0; lines[i]; i++)
    g_string_append_printf(log, "Sep 13 12:26:%02d box report[%d]: %s\n\n", i, 1 << i, lines[i]);
  g_string_append(log, "[root@box ~]# \n");
  g_autoptr(EmRecording) recording = em_test_open_text(log->str);
  assert_folds(log->str, task_stack);
  em_assert_rows(recording, "SELECT ts FROM sample", "1600000000000042000\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void test_reversed(void) {
  assert_folds(HEADER("5", "") LABEL("job") USER IN_USER("main") IN_USER("read") CHAIN PROCESS("init")
                   PROCESS("job -v") KERNEL IN_KERNEL("entry") IN_KERNEL("wait") "##\n",
               "CGROUP:[/];init;job -v;job;main;read;entry;wait_[k] 1\n");
}

/* rw-top, mm-leak and sig-info. */
static void test_notes(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text(HEADER("5", "") LABEL("/data/log    sda") KERNEL IN_KERNEL("write")
                            USER LABEL("writer") "##\n" HEADER("6", "") LABEL("64 / 64  3(s)  [ff00]")
                                KERNEL IN_KERNEL("alloc") "##\n" HEADER("7", "") KERNEL USER LABEL("killer")
                                    CHAIN PROCESS("init") LABEL("SIG:9") "##\n");
  em_assert_rows(recording, "SELECT tid, name FROM thread", "5|writer\n6|NULL\n7|killer\n");
  em_assert_rows(recording, "SELECT DISTINCT ts FROM sample", "NULL\n");
}

static void test_load(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("Load飙高：[1600000000:5]\n\tLoad: 9.00, 8.00, 7.00\n" SHORT("5", "[R]")
                            SHORT("6", "[D]") "Load飙高：[1600000001:5]\n" SHORT("5", "[D]"));
  g_autoptr(EmLooks) looks = em_looks_new(recording, NULL);
  g_autoptr(GString) seen = g_string_new(NULL);
  for (guint32 i = 0; i < looks->looks->len; i++) {
    const EmThreadLook *look = em_looks_get(looks, i);
    g_string_append_printf(seen, "%d %s %d %s\n", (int)look->tid, look->state,
                           (int)(look->realtime / EM_SECOND % 10), look->title);
  }
  g_assert_cmpstr(
      seen->str, ==,
      "5 R 0 Load飙高：[1600000000:5]\n5 D 1 Load飙高：[1600000001:5]\n6 D 0 Load飙高：[1600000000:5]\n");
  g_assert_cmpuint(looks->groups->len, ==, 1);
}

#define LOCK(kind, ids)                                                                                           \
  kind "延迟： 0xffff8800，PID： 8[job]， 1503 ms, 时间：[1600000000:7]\n    时间：[1600000000:7].\n" \
       "    进程信息： [/batch / job]， PID： " ids "\n" KERNEL IN_KERNEL("unlock") USER IN_USER("main")          \
           LABEL("job")

static void test_locks(void) {
  static const char text[] =
      LOCK("MUTEX", "7 / 8") "##\n" LOCK("MUTEX", "7 / 9") LOCK("RW_SEM", "20 / 21") "##\n";
  g_autoptr(EmRecording) recording = em_test_open_text(text);
  assert_folds(text, "CGROUP:[/batch];job;main;unlock_[k] 2\n");
  em_assert_rows(
      recording,
      "SELECT ts, pid, tid FROM sample JOIN thread USING (utid) JOIN process USING (upid) ORDER BY tid",
      "1600000000000007000|7|8\n1600000000000007000|20|21\n");
  em_assert_rows(recording, WARNINGS, "unclosed_record|1\n");
}

static void test_unclosed(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text(HEADER("4", "") KERNEL IN_KERNEL("lost") SHORT("5", "") HEADER("6", "") KERNEL);
  em_assert_rows(recording, "SELECT tid FROM sample JOIN thread USING (utid)", "5\n");
  em_assert_rows(recording, WARNINGS, "unclosed_record|2\n");
}

static void test_folded_lines(void) {
  g_autoptr(EmRecording) recording =
      em_test_open_text("**CGROUP:[/]; init; job -v;job; 900\n*#CGROUP:[/]; init;job; 12\n"
                        "*^CGROUP:[/];job;wild:          7;\n**CPU   1;SYSCALL   0; 30\n"
                        "**step 0001：开始跟踪;CGROUP:[/];job; ; ; 1000000\n");
  em_assert_rows(recording, "SELECT event, weight FROM sample ORDER BY 2",
                 "wild|7\npages|12\nsyscall-count|30\nutilization|900\nrun-trace|1000000\n");
  em_assert_contains(em_catalog_get(em_recording_catalog(recording), EM_KEY_FORMAT), "diagnose-tools");
}

/* Threads share a group exactly if they were given the same functions. */
static void test_groups(void) {
  enum { THREADS = 300, DEPTH = 5 };
  g_autoptr(GString) text = g_string_new(NULL);
  int shapes[THREADS + 1], sizes[1 << DEPTH] = {0};
  for (int tid = 1; tid <= THREADS; tid++) {
    sizes[shapes[tid] = g_test_rand_int_range(1, 1 << DEPTH)]++;
    g_string_append_printf(text, HEADER("%d", "") USER, tid);
    for (int bits = shapes[tid]; bits > 1; bits >>= 1)
      g_string_append_printf(text, "#~        0x%x f%d ([symbol])\n", g_test_rand_int(), bits & 1);
    g_string_append_printf(text, LABEL("t%d") "##\n", tid);
  }
  g_autoptr(EmRecording) recording = em_test_open_text(text->str);
  g_autoptr(EmLooks) looks = em_looks_new(recording, NULL);
  g_assert_cmpuint(looks->looks->len, ==, THREADS);
  for (guint32 i = 0; i < THREADS; i++) {
    const EmThreadLook *look = em_looks_get(looks, i);
    const EmLookGroup group = em_looks_group(looks, look->group);
    g_assert_cmpint(shapes[look->tid], ==, shapes[em_looks_get(looks, group.first)->tid]);
    g_assert_cmpuint(group.count, ==, sizes[shapes[look->tid]]);
    g_assert_true(look->group == 0 || group.count <= em_looks_group(looks, look->group - 1).count);
  }
}

/* Whatever follows a whole record, that record stays. */
static void test_damage(void) {
  for (int i = 0; i < 20; i++) {
    g_autoptr(GString) text = g_string_append(g_string_new(SHORT("5", "")), task_info);
    for (int change = 0; change < 8; change++)
      text->str[text->len - (gsize)g_test_rand_int_range(1, sizeof task_info)] = "#[]\n 0/\xff"[change];
    g_autoptr(EmRecording) recording =
        em_test_open_bytes(text->str, text->len - (gsize)g_test_rand_int_range(0, 9));
    g_autoptr(EmLooks) looks = em_looks_new(recording, NULL);
    g_assert_cmpuint(looks->looks->len, >=, 1);
  }
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/diagnose-tools/task-info", test_task_info);
  g_test_add_func("/diagnose-tools/prefixes", test_prefixes);
  g_test_add_func("/diagnose-tools/reversed", test_reversed);
  g_test_add_func("/diagnose-tools/notes", test_notes);
  g_test_add_func("/diagnose-tools/load", test_load);
  g_test_add_func("/diagnose-tools/locks", test_locks);
  g_test_add_func("/diagnose-tools/unclosed", test_unclosed);
  g_test_add_func("/diagnose-tools/folded-lines", test_folded_lines);
  g_test_add_func("/diagnose-tools/groups", test_groups);
  g_test_add_func("/diagnose-tools/damage", test_damage);
  return g_test_run();
}

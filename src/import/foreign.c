#include "import/foreign.h"

#include "base/error.h"

#define MARK_BYTES 4096
#define BYTES(text) (text), sizeof(text) - 1
#define OLD_PPROF                                                                                            \
  N_("a profile in one of pprof’s older formats"), "go tool pprof -proto PROGRAM FILE > out.pb.gz"

/* Commands are not translated. */
static const struct {
  const char *signature;
  gsize size;
  const char *mark; /* Text that must come soon after, or NULL. */
  const char *name;
  const char *command; /* Makes something that opens; or NULL, and `advice` says what else to do. */
  const char *advice;
} kinds[] = {
    {BYTES("FLR\0"), NULL, N_("a Java Flight Recorder file"), "jfrconv -o collapsed FILE out.folded"},
    {BYTES("Nettrace"), NULL, N_("a .NET trace"), "dotnet-trace convert --format Chromium FILE"},
    {BYTES("SIMPLEPERF"), NULL, N_("the output of simpleperf report-sample"), NULL,
     N_("open the perf.data that it was made from")},
    {BYTES("# To display the perf.data header"), "# Overhead", N_("the output of perf report"),
     "perf script > profile.txt"},
    {BYTES("# Samples: "), "# Overhead", N_("the output of perf report"), "perf script > profile.txt"},
    {BYTES("Ftrace!\0"), NULL, N_("a part of an uftrace recording"), "uftrace dump --chrome > trace.json"},
    {BYTES("\x10\x00\x04\x46\x78\x54\x16\x00"), NULL, N_("a Fuchsia trace"),
     "traceconv json FILE trace.json"},
    {BYTES("*version\n"), "clock=", N_("an Android method trace"), "traceconv json FILE trace.json"},
    {BYTES("SLOW"), NULL, N_("an Android method trace"), "traceconv json FILE trace.json"},
    {BYTES("# ninja log v"), NULL, N_("a Ninja build log"), "ninjatracing FILE > trace.json"},
    {BYTES("\x49\xdf"), NULL, N_("a raw hitrace dump"), "hitrace_converter.py -b FILE -o trace.txt"},
    {BYTES("go 1."), " trace", N_("a Go execution trace"), "go tool trace -pprof=sched FILE > sched.pprof"},
    {BYTES("\x5e\x97\xca\xfd"), NULL, N_("a Sysprof capture"), NULL,
     N_("record with “emberline record” or perf")},
    {BYTES("gmon\x01"), NULL, N_("a gprof profile"), NULL, N_("record with “emberline record” or perf")},
    {BYTES("# callgrind format"), NULL, N_("a Callgrind profile"), NULL,
     N_("record with “emberline record” or perf")},
    {BYTES("version: 1"), "\nevents:", N_("a Callgrind profile"), NULL,
     N_("record with “emberline record” or perf")},
    {BYTES("\x96\xd5"), NULL, N_("a file of sar"), NULL,
     N_("it has no processes; record with “emberline record” or pidstat")},
    {BYTES("AAA,progname,"), NULL, N_("a file of nmon"), NULL,
     N_("record with “emberline record” or pidstat")},
    {BYTES("\xc1\x1f\xfc\xc1"), NULL, N_("a stream of a CTF trace, as LTTng writes it"), NULL,
     N_("record with “emberline record” or trace-cmd")},
    {BYTES("\x57\x1d\xd1\x75"), NULL, N_("a stream of a CTF trace, as LTTng writes it"), NULL,
     N_("record with “emberline record” or trace-cmd")},
    {BYTES("/* CTF 1."), NULL, N_("a stream of a CTF trace, as LTTng writes it"), NULL,
     N_("record with “emberline record” or trace-cmd")},
    {BYTES("v 10"), "\nX ", N_("a heaptrack recording"), "heaptrack_print -F out.folded FILE"},
    {BYTES("{\"meta\":"), "\"stackwalk\"", N_("a Firefox or samply profile"), NULL,
     N_("record with “emberline record” or perf")},
    {BYTES("{\"libs\":"), NULL, N_("a Firefox or samply profile"), NULL,
     N_("record with “emberline record” or perf")},
    {BYTES("heap profile: "), "] @ ", OLD_PPROF},
    {BYTES("goroutine profile: total "), NULL, OLD_PPROF},
    {BYTES("threadcreate profile: total "), NULL, OLD_PPROF},
    {BYTES("--- contention"), NULL, OLD_PPROF},
    {BYTES("--- mutex:"), NULL, OLD_PPROF},
    {BYTES("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"), NULL, OLD_PPROF}, /* gperftools */
    {BYTES("v8-version,"), NULL, N_("a log of V8"), "node --cpu-prof"},
    {BYTES("{\"snapshot\":{\"meta\":"), NULL, N_("a V8 heap snapshot"), "node --heap-prof"},
    {BYTES("JAVA PROFILE 1."), NULL, N_("a Java heap dump"), NULL,
     N_("record with async-profiler’s “-o collapsed” instead")},
    {BYTES(""), "  calls      function", N_("a summary of ltrace"), "strace -c -f -o calls.txt PROGRAM"},
    {BYTES(""), "    VSS     RSS PCY ", N_("the output of top on Android 7 or older"), "busybox top -b"},
    {BYTES("\177ELF"), NULL, N_("a program, a library or a core dump"), NULL,
     N_("record a program with “emberline record -- PROGRAM”, or add its symbols with Import Symbols or --symbols")},
    {BYTES("7z\xbc\xaf\x27\x1c"), NULL, N_("a 7-Zip archive"), "7z x FILE"},
    {BYTES("Rar!\x1a\x07"), NULL, N_("a RAR archive"), "unrar x FILE"},
};

char *em_foreign_explain(EmSpan head) {
  head.end = head.start + MIN(em_span_length(head), MARK_BYTES);
  for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
    if (em_span_length(head) < kinds[i].size || memcmp(head.start, kinds[i].signature, kinds[i].size) != 0 ||
        (kinds[i].mark && !em_span_find(head, kinds[i].mark)))
      continue;
    return kinds[i].command ? g_strdup_printf(_("it is %s, which Emberline does not read; use “%s”"),
                                              _(kinds[i].name), kinds[i].command)
                            : g_strdup_printf(_("it is %s, which Emberline does not read; %s"),
                                              _(kinds[i].name), _(kinds[i].advice));
  }
  return NULL;
}

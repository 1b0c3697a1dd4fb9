/* Chrome's JSON traces. The expected rows follow from the format's description; times in it are microseconds.
 */
#include "import/json/suites.h"
#include "import/queries.h"

#define SLICES "SELECT ts, dur, name, depth FROM slice ORDER BY ts, depth, name"
#define OWNERS                                                                                               \
  "SELECT slice.name, tid, thread.name, pid, process.name FROM slice JOIN thread USING (utid)"               \
  " LEFT JOIN process ON process.upid = thread.upid ORDER BY 1"
#define FLOWS                                                                                                \
  "SELECT ts, dur, flow.name, a.tid, b.tid FROM flow JOIN thread a ON a.utid = from_utid"                    \
  " JOIN thread b ON b.utid = to_utid ORDER BY ts"

#define FIRST "{'ph':'X','ts':1,'dur':1,'name':'a'}"
#define SECOND "{'ph':'X','ts':3,'dur':1,'name':'b'}"

static void test_calls(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'X','ts':3,'dur':1.5,'name':'leaf','pid':1,'tid':2},"
      " {'name':'main','cat':'app','ph':'B','ts':1e0,'pid':1,'tid':2,'args':{'n':1,'deep':{'list':[true,'x']}}},"
      " {'ph':'X','ts':'3','dur':4,'name':'work','pid':1,'tid':2},"
      " {'ph':'E','ts':9.0005,'pid':1,'tid':2,'args':{'result':'a=b'}},"
      " {'ph':'i','ts':5,'name':'mark','pid':1,'tid':2,'s':'t'}]");
  em_assert_rows(recording,
                 "SELECT ts, dur, name, category, kind, depth, arguments FROM slice ORDER BY ts, depth",
                 "1000|8001|main|app|span|0|n=1\ndeep.list[0]=true\ndeep.list[1]=x\nresult=a=b\n"
                 "3000|4000|work|NULL|span|1|NULL\n3000|1500|leaf|NULL|span|2|NULL\n"
                 "5000|0|mark|NULL|instant|0|NULL\n");
  em_assert_rows(recording, WARNINGS, "");
}

/* A double would round these to a quarter of a microsecond. */
static void test_exact_times(void) {
  g_autoptr(EmRecording) recording =
                             open_json("[{'ph':'X','ts':1700000000123456.789,'dur':0.001,'name':'a'}]"),
                         early = open_json(
                             "[{'ph':'X','ts':-5,'dur':2,'name':'a'},{'ph':'X','ts':1,'dur':2,'name':'b'}]");
  em_assert_rows(recording, SLICES, "1700000000123456789|1|a|0\n");
  em_assert_rows(early, SLICES, "0|2000|a|0\n6000|2000|b|0\n");
  em_assert_rows(early, WARNINGS, "shifted_times|1\n");
}

/* Members in their usual spelling take a shortcut; a blank before the colon rules that out. */
static void test_spellings(void) {
  static const char *const numbers[] = {"0",
                                        "7",
                                        "007",
                                        "12.5",
                                        "12.345",
                                        "12.3456",
                                        "12.",
                                        "1e2",
                                        "1.5E1",
                                        "'8'",
                                        "-1",
                                        "null",
                                        "999999999999999.999",
                                        "1700000000123456",
                                        "18446744073709551617"};
  static const char *const texts[] = {"'X'",     "'X'",  "'X'", "'B'",      "''",   "'\\u0058'",
                                      "'i\\\\'", "null", "5",   "{'ts':1}", "['E']"};
  static const char *const keys[] = {"ts", "dur", "pid", "tid", "tts", "ph", "name", "cat", "args"};
  g_autoptr(GString) usual = g_string_new("[" FIRST), other = g_string_new("[" FIRST);
  for (guint i = 0; i < 500 * G_N_ELEMENTS(keys); i++) {
    const guint key = i % G_N_ELEMENTS(keys);
    const char *value = key < 5 ? numbers[g_test_rand_int_range(0, G_N_ELEMENTS(numbers))]
                                : texts[g_test_rand_int_range(0, G_N_ELEMENTS(texts))];
    const char *start = key ? "," : ",\n{", *end = key + 1 < G_N_ELEMENTS(keys) ? "" : "}";
    g_string_append_printf(usual, "%s'%s':%s%s%s", start, keys[key], g_test_rand_bit() ? " " : "", value,
                           end);
    g_string_append_printf(other, "%s'%s' :%s%s", start, keys[key], value, end);
  }
  g_autoptr(EmRecording) quick = open_json(usual->str), slow = open_json(other->str);
  static const char *const queries[] = {"SELECT * FROM slice", "SELECT * FROM thread",
                                        "SELECT * FROM process", WARNINGS};
  g_assert_cmpfloat(em_test_sql_number(slow, "SELECT count(*) FROM slice"), >, 50);
  for (guint i = 0; i < G_N_ELEMENTS(queries); i++) {
    g_autofree char *rows = em_test_sql(slow, queries[i]);
    em_assert_rows(quick, queries[i], rows);
  }
}

static void test_loose_ends(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'E','ts':0,'tid':1},{'ph':'X','ts':1,'dur':4,'name':'a','tid':1},"
      " {'ph':'X','ts':3,'dur':4,'name':'outlasts','tid':1},{'ph':'B','ts':8,'name':'open','tid':1},"
      " {'ph':'X','ts':9,'name':'no dur','tid':2}]");
  em_assert_rows(recording, SLICES,
                 "1000|4000|a|0\n3000|4000|outlasts|1\n8000|-1|open|0\n9000|-1|no dur|0\n");
  em_assert_rows(recording, WARNINGS, "overlapping_slices|1\nunmatched_begin|2\nunmatched_end|1\n");
}

static void test_owners(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'X','ts':1,'dur':1,'name':'a','pid':10,'tid':1},{'ph':'X','ts':1,'dur':1,'name':'b','pid':20,'tid':1},"
      " {'ph':'X','ts':1,'dur':1,'name':'c','pid':'GPU','tid':'stream 7'},{'ph':'X','ts':1,'dur':1,'name':'d','pid':0,'tid':0},"
      " {'ph':'X','ts':3,'dur':1,'name':'e','pid':'10','tid':'1'},"
      " {'ph':'M','name':'thread_name','pid':10,'tid':1,'args':{'name':'first'}},"
      " {'args':{'name':'shop'},'name':'process_name','ph':'M','pid':20},"
      " {'ph':'M','name':'process_labels','pid':20,'args':{'labels':'GPU 1'}}]");
  em_assert_rows(
      recording, OWNERS,
      "a|1|first|10|NULL\nb|1|NULL|20|shop (GPU 1)\nc|NULL|stream 7|NULL|GPU\nd|0|NULL|0|NULL\ne|1|first|10|NULL\n");
}

static void test_async(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'b','ts':1,'name':'get','cat':'net','id':'0x1','pid':1,'tid':1},"
      " {'ph':'b','ts':2,'name':'get','cat':'net','id':'0x2','pid':1,'tid':1},"
      " {'ph':'b','ts':3,'name':'get','cat':'net','id':'0x1','pid':2,'tid':2},"
      " {'ph':'n','ts':4,'name':'step','cat':'net','id':'0x1','pid':1,'tid':1},"
      " {'ph':'e','ts':5,'name':'get','cat':'net','id':'0x1','pid':1,'tid':3},"
      " {'ph':'e','ts':7,'name':'get','cat':'net','id':'0x2','pid':1,'tid':1},"
      " {'ph':'e','ts':9,'name':'get','cat':'net','id':'0x1','pid':2,'tid':2},"
      " {'ph':'b','ts':10,'name':'far','cat':'c','id2':{'global':7},'pid':1},"
      " {'ph':'e','ts':12,'name':'far','cat':'c','id2':{'global':7},'pid':2},"
      " {'ph':'S','ts':20,'name':'old','cat':'c','id':1,'pid':2},{'ph':'F','ts':23,'name':'old','cat':'c','id':1,'pid':2}]");
  em_assert_rows(recording,
                 "SELECT ts / 1000, dur / 1000, slice.name, pid FROM slice JOIN process USING (upid)"
                 " WHERE kind = 'async' ORDER BY ts",
                 "1|4|get|1\n2|5|get|1\n3|6|get|2\n4|0|step|1\n10|2|far|1\n20|3|old|2\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void test_counters(void) {
  g_autoptr(EmRecording) recording =
      open_json("[{'ph':'C','ts':2,'name':'pets','pid':1,'args':{'cats':2,'dogs':'-0.5'}},"
                " {'ph':'C','ts':1,'name':'queue','pid':1,'args':{'value':7}},"
                " {'ph':'C','ts':3,'name':'queue','id':4,'pid':1,'args':{'value':8,'note':'full'}}]");
  em_assert_rows(recording,
                 "SELECT ts, counter.name, value, pid FROM counter JOIN process USING (upid) ORDER BY 1, 2",
                 "1000|queue|7|1\n2000|pets cats|2|1\n2000|pets dogs|-0.5|1\n3000|queue[4]|8|1\n");
  em_assert_rows(recording, WARNINGS, "bad_record|1\n");
}

static void test_flows(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'s','ts':1,'name':'post','id':1,'tid':1},{'ph':'X','ts':1,'dur':3,'name':'a','tid':1},"
      " {'ph':'X','ts':5,'dur':3,'name':'b','tid':2},{'ph':'t','ts':6,'name':'post','id':1,'tid':2},"
      " {'ph':'f','ts':9,'name':'post','id':1,'tid':3},{'ph':'X','ts':11,'dur':3,'name':'c','tid':3},"
      " {'ph':'X','ts':20,'dur':1,'name':'d','tid':3,'bind_id':'0x9','flow_out':true},"
      " {'ph':'X','ts':22,'dur':1,'name':'e','tid':1,'bind_id':'0x9','flow_in':true},"
      " {'ph':'s','ts':30,'name':'stray','id':2,'tid':1}]");
  em_assert_rows(recording, FLOWS, "1000|5000|post|1|2\n6000|5000|post|2|3\n20000|2000|d|3|1\n");
  em_assert_rows(recording, WARNINGS, "flow_without_slice|1\n");
}

static void test_unknown_kinds(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'O','ts':1,'id':1},{'ph':'v','ts':1},{'ph':'O','ts':2,'id':1},{'ph':'X','name':'no time','dur':1},\n"
      " {'ph':'X','ts':1,'dur':'long'},{'ph':'X','ts':1e30,'dur':1},{'ph':'X','ts':2 @@@\n"
      " {'ph':'X','ts':1,'dur':1,'name':'kept'},{}]");
  em_assert_rows(recording, SLICES, "1000|1000|kept|0\n");
  em_assert_rows(recording, WARNINGS, "bad_record|4\nignored_event|3\n");
  em_assert_rows(recording, "SELECT message LIKE '%O, v%' FROM warning WHERE kind = 'ignored_event'", "1\n");
}

static void test_layouts(void) {
  static const char *const texts[] = {
      "[" FIRST "," SECOND ",\n",
      "[" FIRST "," SECOND,
      FIRST "\n" SECOND "\n",
      "{'otherData':{'a':[1]},'traceEvents':[" FIRST "," SECOND "],'displayTimeUnit':'ns'}",
      "\357\273\277$ cat trace.json\r\n\r\n[\r\n" FIRST ",\r\n" SECOND "\r\n]\r\n$ ",
      "{'traceEvents':[" FIRST "]}\n{'traceEvents':[" SECOND "]}\n",
  };
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++) {
    g_autoptr(EmRecording) recording = open_json(texts[i]);
    em_assert_rows(recording, SLICES, "1000|1000|a|0\n3000|1000|b|0\n");
    em_assert_rows(recording, WARNINGS, "");
  }
}

/* No cut may leave an event with a shortened number, or pass unmentioned. */
static void test_cuts(void) {
  static const char text[] =
      "{'traceEvents':[" FIRST ",{'ph':'X','name':'b','args':{'k':'v'},'ts':30,'dur':25}]}";
  for (gsize size = strlen("{'traceEvents':[" FIRST); size < strlen(text);
       size += g_test_rand_int_range(1, 5)) {
    g_autofree char *start = g_strndup(text, size);
    g_autoptr(EmRecording) recording = open_json(start);
    em_assert_rows(recording, SLICES,
                   size < strlen(text) - 2 ? "1000|1000|a|0\n" : "1000|1000|a|0\n30000|25000|b|0\n");
    em_assert_rows(recording, WARNINGS, "cut_off|1\n");
  }
}

static void test_system_trace(void) {
  g_autoptr(EmRecording) recording = open_json(
      "{'traceEvents':[{'ph':'X','ts':1000000,'dur':5,'name':'a','pid':7,'tid':8}],'systemTraceEvents':'# tracer: nop\\n"
      "<idle>-0 [001] d... 1.000000: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 prev_state=R"
      " ==> next_comm=work next_pid=8 next_prio=120\\n"
      "work-8 [001] d... 1.000009: sched_switch: prev_comm=work prev_pid=8 prev_prio=120 prev_state=S"
      " ==> next_comm=swapper next_pid=0 next_prio=120\\n'}");
  em_assert_rows(recording, "SELECT sched.ts, sched.dur, cpu, name FROM sched JOIN slice USING (utid)",
                 "1000000000|9000|1|a\n");
}

#define TIMED_PATHS                                                                                          \
  WITH_PATHS                                                                                                 \
  "SELECT ts, tid, text, weight FROM sample JOIN path ON id = stack_id JOIN thread USING (utid) ORDER BY 1"

static void test_profile_chunks(void) {
  g_autoptr(EmRecording) recording = open_json(
      "[{'ph':'P','name':'Profile','id':'0x1','ts':100,'pid':1,'tid':2,'args':{'data':{'startTime':99}}},"
      " {'ph':'P','name':'ProfileChunk','id':'0x1','ts':200,'pid':1,'tid':9,'args':{'data':{'cpuProfile':{'nodes':["
      "  {'id':1,'callFrame':{'functionName':'(root)'}},{'id':2,'parent':1,'callFrame':{'functionName':'main'}}],"
      "  'samples':[2]},'timeDeltas':[10]}}},"
      " {'ph':'P','name':'ProfileChunk','id':'0x1','ts':300,'pid':1,'tid':9,'args':{'data':{'cpuProfile':{'nodes':["
      "  {'id':3,'parent':2,'callFrame':{'functionName':'draw'}}],'samples':[3,2]},'timeDeltas':[5,7]}}}]");
  em_assert_rows(recording, TIMED_PATHS, "110000|2|main|5000\n115000|2|main;draw|7000\n122000|2|main|0\n");
}

/* As Hermes writes them. */
static void test_listed_samples(void) {
  g_autoptr(EmRecording) recording = open_json(
      "{'traceEvents':[],'samples':[{'cpu':'-1','ts':'10','pid':1,'tid':'2','weight':'1','sf':2},"
      " {'ts':'11','pid':1,'tid':'3','sf':1},{'ts':'14','pid':1,'tid':'2','sf':'x'},{'ts':'19','pid':1,'tid':'2','sf':1},"
      " {'ts':'20','pid':1,'tid':'4','sf':8},{'pid':1,'tid':'2','sf':1}],"
      " 'stackFrames':{'x':{'name':'leaf','parent':'2'},'1':{'name':'main'},'2':{'name':'draw','parent':1}}}");
  em_assert_rows(recording, TIMED_PATHS,
                 "10000|2|main;draw|4000\n11000|3|main|0\n14000|2|main;draw;leaf|5000\n19000|2|main|0\n");
  em_assert_rows(recording, WARNINGS, "bad_record|2\n");
}

void add_trace_tests(void) {
  g_test_add_func("/trace/calls", test_calls);
  g_test_add_func("/trace/exact-times", test_exact_times);
  g_test_add_func("/trace/loose-ends", test_loose_ends);
  g_test_add_func("/trace/spellings", test_spellings);
  g_test_add_func("/trace/owners", test_owners);
  g_test_add_func("/trace/async", test_async);
  g_test_add_func("/trace/counters", test_counters);
  g_test_add_func("/trace/flows", test_flows);
  g_test_add_func("/trace/unknown-kinds", test_unknown_kinds);
  g_test_add_func("/trace/layouts", test_layouts);
  g_test_add_func("/trace/cuts", test_cuts);
  g_test_add_func("/trace/system-trace", test_system_trace);
  g_test_add_func("/trace/profile-chunks", test_profile_chunks);
  g_test_add_func("/trace/listed-samples", test_listed_samples);
}

/* speedscope's and V8's profiles. */
#include "import/json/suites.h"
#include "import/queries.h"

#define SAMPLES                                                                                              \
  WITH_PATHS "SELECT ts, event, text, weight FROM sample JOIN path ON id = stack_id ORDER BY 1, 3, 4"
#define FRAMES "'shared':{'frames':[{'name':'main','file':'a.py','line':3},{'name':'load'},{'name':'save'}]}"
#define SAMPLED                                                                                              \
  "{'type':'sampled','name':'first','samples':[[0,1],[0],[0,1]],'weights':[1,0.5,2],'unit':'milliseconds'}"

static void test_sampled(void) {
  g_autoptr(EmRecording) recording = open_json(
      "{'profiles':[" SAMPLED
      ",{'type':'sampled','name':'second','unit':'bytes','weights':[64],'samples':[[0,2]]}]," FRAMES "}");
  em_assert_rows(
      recording, SAMPLES,
      "NULL|time|main|500000\nNULL|time|main;load|1000000\nNULL|time|main;load|2000000\nNULL|bytes|main;save|64\n");
  em_assert_rows(recording, "SELECT name, count(*) FROM sample JOIN thread USING (utid) GROUP BY 1",
                 "first|3\nsecond|1\n");
  em_assert_rows(recording, "SELECT file, line FROM frame WHERE symbol = 'main'", "a.py|3\n");
  em_assert_rows(recording, WARNINGS, "");
}

static void test_evented(void) {
  g_autoptr(EmRecording) recording = open_json(
      "{" FRAMES
      ",'profiles':[{'type':'evented','unit':'microseconds','events':[{'type':'O','frame':0,'at':1},"
      "{'type':'O','frame':1,'at':3},{'type':'C','frame':2,'at':4},{'type':'C','frame':1,'at':7},{'type':'O','frame':2,'at':7},"
      "{'type':'C','frame':2,'at':8},{'type':'C','frame':0,'at':10}]}]}");
  em_assert_rows(
      recording, SAMPLES,
      "1000|time|main|2000\n3000|time|main;load|4000\n7000|time|main;save|1000\n8000|time|main|2000\n");
  em_assert_rows(recording, "SELECT ts, dur, name, depth FROM slice ORDER BY ts",
                 "1000|9000|main|0\n3000|4000|load|1\n7000|1000|save|1\n");
  em_assert_rows(recording, WARNINGS, "unmatched_end|1\n");
  g_autoptr(EmRecording) unclosed = open_json(
      "{" FRAMES
      ",'profiles':[{'unit':'none','events':[{'type':'O','frame':0,'at':1},{'type':'O','frame':1,'at':3}]}]}");
  em_assert_rows(unclosed, SAMPLES, "NULL|samples|main|2\n");
  em_assert_rows(unclosed, WARNINGS, "unmatched_begin|2\n");
}

static void test_cut_speedscope(void) {
  g_autoptr(EmRecording) recording = open_json(
      "{" FRAMES ",'profiles':[{'type':'sampled','unit':'none','samples':[[0,1],[0,9],[0]],'weights':[3,4,2");
  em_assert_rows(recording, FOLDED, "main;?|4\nmain;load|3\n");
  em_assert_rows(recording, WARNINGS, "bad_record|2\ncut_off|1\n");
  g_autofree char *path = write_json("nameless.json", "{'profiles':[" SAMPLED "],'sha");
  g_auto(EmTestRun) run = em_test_run("info", path);
  g_assert_cmpint(run.status, ==, 1);
  em_assert_contains(run.err, "cut off before its names");
}

#define NODES                                                                                                \
  "'nodes':[{'id':1,'callFrame':{'functionName':'(root)'},'children':[5]},"                                  \
  "{'id':7,'callFrame':{'functionName':'','url':'file:///app/a.js','lineNumber':8},'hitCount':1},"           \
  "{'id':5,'callFrame':{'functionName':'main','url':'file:///app/a.js','lineNumber':0},'hitCount':2,'children':[7]}]"

static void test_cpuprofile(void) {
  g_autoptr(EmRecording) recording =
      open_json("{" NODES ",'startTime':100,'endTime':130,'samples':[5,5,7,4],'timeDeltas':[2,10,-4,17]}");
  em_assert_rows(recording, SAMPLES,
                 "102000|time|main|6000\n108000|time|main;(anonymous a.js:9)|4000\n112000|time|main|13000\n");
  em_assert_rows(recording, "SELECT file, line FROM frame WHERE symbol = 'main'", "file:///app/a.js|1\n");
  em_assert_rows(recording, WARNINGS, "bad_record|1\n");
}

static void test_idle(void) {
  g_autofree char *path = write_json(
      "idle.json",
      "{'nodes':[{'id':1,'callFrame':{'functionName':'(idle)'}},{'id':2,'callFrame':{'functionName':'main'}}],"
      "'startTime':0,'endTime':9,'samples':[1,1,2],'timeDeltas':[0,3,4]}");
  g_auto(EmTestRun) busy = em_test_run("export", path, "--format=folded"),
                    idle = em_test_run("export", path, "--format=folded", "--event=idle");
  g_assert_cmpstr(busy.out, ==, "JavaScript;main 2000\n");
  g_assert_cmpstr(idle.out, ==, "JavaScript;(idle) 7000\n");
}

static void test_older_and_heap(void) {
  g_autoptr(EmRecording) nested = open_json(
      "{'head':{'functionName':'(root)','id':1,'children':[{'functionName':'main','id':2,'children':["
      "{'functionName':'load','id':3,'children':[]}]},{'functionName':'gc','id':4}]},"
      "'startTime':1,'endTime':2,'samples':[3,4,2],'timestamps':[1000010,1000015,1000022]}");
  em_assert_rows(nested, SAMPLES,
                 "1000010000|time|main;load|5000\n1000015000|time|gc|7000\n1000022000|time|main|0\n");
  g_autoptr(EmRecording)
      hits = open_json("{" NODES "}"),
      heap = open_json(
          "{'head':{'callFrame':{'functionName':'(root)'},'selfSize':0,'id':1,'children':["
          "{'callFrame':{'functionName':'main'},'selfSize':4096,'id':2,'children':[]}]},'samples':[{'size':4096,'nodeId':2}]}");
  em_assert_rows(hits, SAMPLES, "NULL|samples|main|2\nNULL|samples|main;(anonymous a.js:9)|1\n");
  em_assert_rows(heap, SAMPLES, "NULL|bytes|main|4096\n");
}

static void test_cut_cpuprofile(void) {
  g_autoptr(EmRecording) recording =
      open_json("{" NODES ",'startTime':0,'endTime':900,'samples':[5,7,5],'timeDeltas':[2,10,1");
  em_assert_rows(recording, SAMPLES, "2000|time|main|10000\n12000|time|main;(anonymous a.js:9)|0\n");
  em_assert_rows(recording, WARNINGS, "bad_record|1\ncut_off|1\n");
}

void add_profile_tests(void) {
  g_test_add_func("/speedscope/sampled", test_sampled);
  g_test_add_func("/speedscope/evented", test_evented);
  g_test_add_func("/speedscope/cut", test_cut_speedscope);
  g_test_add_func("/cpuprofile/nodes", test_cpuprofile);
  g_test_add_func("/cpuprofile/older-and-heap", test_older_and_heap);
  g_test_add_func("/cpuprofile/idle", test_idle);
  g_test_add_func("/cpuprofile/cut", test_cut_cpuprofile);
}

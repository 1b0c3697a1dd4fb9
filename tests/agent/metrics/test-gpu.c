/* GPUs that the tests make up in namespaces of their own: files in /dev, a folder in the place of a process's
 * fdinfo, and a script for nvidia-smi. */
#include "scene.h"

#include "analysis/metric-tables.h"

#define ISOLATED "unshare -rmpf --mount-proc"
/* hold NAME starts a process that has the descriptors given to it, and ./NAME.info as its fdinfo.
 * tell NAME FD DEVICE ID LINE… describes one of them. */
#define MACHINE                                                                                              \
  "mkdir dev bin; : >dev/null; mount --bind /dev/null dev/null; mount --rbind dev /dev\n"                    \
  "for tool in cat chmod cp grep mkdir mount mv sleep stat; do ln -s \"$(command -v $tool)\" bin; done\n"    \
  "PATH=$PWD/bin\n"                                                                                          \
  "hold() { cp bin/sleep $1; mkdir $1.info; ./$1 100 & held=$!; await grep -q $1 /proc/$held/comm\n"         \
  "  mount --bind $1.info /proc/$held/fdinfo; }\n"                                                           \
  "tell() { file=$1.info/$2; shift 2\n"                                                                      \
  "  { printf 'pos:\\t0\\ndrm-driver:\\tmock\\ndrm-pdev:\\t%s\\ndrm-client-id:\\t%s\\n' $1 $2; shift 2\n"    \
  "    printf 'drm-%s\\n' \"$@\"; } >new; mv new $file; }\n"
#define WITH_DRM MACHINE "mkdir /dev/dri; card=/dev/dri/renderD128; : >$card\n"
#define START "./record " ONLY_GPU " & agent=$!; sweeps\n"
#define STOP "sweeps; kill $agent; wait $agent\n"
/* smi LINE… makes an nvidia-smi that writes the lines again and again. */
#define WITH_NVIDIA                                                                                          \
  MACHINE ": >/dev/nvidia0\n"                                                                                \
          "smi() { printf '%s\\n' '# gpu  pid  type  sm  mem  enc  dec  jpg  ofa  fb  ccpm  command' \\\n"   \
          "    '# Idx  #  C/G  %  %  %  %  %  %  MB  MB  name' \"$@\" >lines\n"                              \
          "  printf '#!/bin/sh\\nwhile cat lines; do sleep 0.05; echo >>rounds; done\\n' >bin/nvidia-smi\n"  \
          "  chmod +x bin/nvidia-smi; : >rounds; }\n"                                                        \
          "has_rounds() { [ \"$(stat -c %s rounds)\" -gt 4 ]; }\n"
#define PEAKS                                                                                                \
  "SELECT p.name, m.name, CAST(max(value) AS INTEGER) FROM metric m JOIN process p USING (upid)"             \
  " GROUP BY 1, 2 ORDER BY 1, 2"

static void assert_description(const Scene *scene, const char *part) {
  g_autofree char *text = em_table_gpu.describe(scene->recording);
  g_assert_nonnull(text);
  em_assert_contains(text, part);
}

static void assert_busy(const Scene *scene, const char *rows, double seconds) {
  g_assert_cmpfloat_with_epsilon(scene_total(scene, "gpu_pct", rows), seconds, seconds * 0.03);
}

static void test_drm(void) {
  g_auto(Scene) scene = {0};
  if (!scene_play(
          &scene, ISOLATED,
          WITH_DRM
          "hold launcher 3<$card; hold game 3<$card 4<&3 5<$card 6<$card; hold video 3<$card; hold cycles 3<$card\n"
          "hold plain 3<record; tell plain 3 a 9 'engine-gfx: 0 ns' 'memory-vram: 1'\n"
          "shared() { for at in 'launcher 3' 'game 3' 'game 4'; do\n"
          "  tell $at a 1 \"engine-gfx:\t$1 ns\" \"engine-copy: $2 ns\" 'total-vram: 9 MiB' \\\n"
          "    'resident-vram: 2 MiB' 'memory-vram: 2048 KiB' 'shared-vram: 1 MiB' 'memory-gtt: 1024'; done; }\n"
          "others() { tell game 5 a 2 \"engine-gfx: $1 ns\" 'total-system: 10 KiB'\n"
          "  tell game 6 b 1 \"engine-gfx:$2 ns\"\n"
          "  tell video 3 a 3 \"engine-video: $1 ns\" 'engine-capacity-video: 2'\n"
          "  tell cycles 3 a 4 \"cycles-core: $2\" 'maxfreq-core: 500 MHz'; }\n"
          "shared 7000000000 0; others 0 0\n" START "shared 7040000000 10000000; sweeps\n"
          "shared 7010000000 10000000; sweeps; shared 7050000000 10000000; others 20000000 8000000\n" STOP))
    return;
  assert_busy(&scene, "p.name = 'game'", 0.05 + 0.02 + 0.008);
  assert_busy(&scene, "p.name = 'video'", 0.02 / 2);
  assert_busy(&scene, "p.name = 'cycles'", 0.016);
  em_assert_rows(scene.recording,
                 "SELECT DISTINCT p.name, CAST(value AS INTEGER) FROM metric m JOIN process p USING (upid)"
                 " WHERE m.name = 'gpu_mem_kb'",
                 "game|2059\n");
  g_autoptr(EmSelection) selection = em_selection_new();
  g_autoptr(EmTable) table = em_table_build(&em_table_gpu, scene.recording, selection);
  g_assert_cmpuint(table->links->len, ==, 3);
  g_assert_null(em_table_gpu.describe(scene.recording));
}

/* Total cycles are a clock, and no memory. */
static void test_total_cycles(void) {
  g_auto(Scene) scene = {0};
  if (scene_play(&scene, ISOLATED,
                 WITH_DRM
                 "hold game 3<$card; tell game 3 a 1 'cycles-rcs: 50' 'total-cycles-rcs: 9000'\n" START
                 "tell game 3 a 1 'cycles-rcs: 300' 'total-cycles-rcs: 10000'\n" STOP))
    em_assert_rows(scene.recording, PEAKS, "game|gpu_pct|25\n");
}

static void test_silent_driver(void) {
  g_auto(Scene) scene = {0};
  if (scene_play(&scene, ISOLATED, WITH_DRM "sleep 100 3<$card &\nawait stat /proc/$!/fd/3\n" START STOP))
    assert_description(&scene, "There is no GPU data. A GPU’s kernel driver does not report");
}

static void test_no_gpu(void) {
  g_auto(Scene) scene = {0};
  if (!scene_play(&scene, ISOLATED, MACHINE START STOP))
    return;
  g_assert_cmpstr(scene.verdicts->str, ==, "gpu 2 no_gpu\n");
  assert_description(&scene, "There is no GPU data. The node has no device");
  em_assert_rows(scene.recording, PEAKS, "");
}

static void test_nvidia(void) {
  g_auto(Scene) scene = {0};
  if (!scene_play(&scene, ISOLATED,
                  WITH_NVIDIA
                  "hold train 3</dev/nvidia0; train=$held; hold idle 3</dev/nvidia0\n"
                  "smi \"0 $train C 40 90 - 10 - - 512 0 train\" \"1 $train C 5 1 30 - - - 2 0 train\" \\\n"
                  "  \"0 $held G - - - - - - 7 0 idle 99\" '2 - - - - - - - - - - -'\n" START
                  "await has_rounds\n" STOP "cat /proc/[0-9]*/comm"))
    return;
  em_assert_rows(scene.recording, PEAKS,
                 "idle|gpu_mem_kb|7168\nidle|gpu_pct|0\ntrain|gpu_mem_kb|526336\ntrain|gpu_pct|70\n");
  em_assert_rows(scene.recording, "SELECT name FROM process WHERE name IN ('nvidia-smi', 'emberline-keep')",
                 "");
  g_assert_cmpstr(scene.verdicts->str, ==, "");
  g_assert_null(strstr(scene.out, "nvidia-smi"));
}

/* It holds back what it writes to a pipe, and its GPU cannot tell the use by each process. */
static void test_nvidia_buffers(void) {
  g_auto(Scene) scene = {0};
  if (scene_play(
          &scene, ISOLATED,
          WITH_NVIDIA
          "mkdir /dev/pts; mount -t devpts devpts /dev/pts; : >/dev/ptmx; mount --bind /dev/pts/ptmx /dev/ptmx\n"
          "hold train 3</dev/nvidia0; smi \"0 $held C - - - - - - 3 0 train\"\n"
          "printf '#!/bin/sh\\n{ cat lines; sleep 0.3; cat lines; sleep 0.3; cat lines >rounds; sleep 100; } | grep .' >bin/nvidia-smi\n" START
          "await has_rounds\n" STOP))
    em_assert_rows(scene.recording, PEAKS, "train|gpu_mem_kb|3072\n");
}

/* One pid of the host's is by chance that of a process here that uses the GPU. */
static void test_foreign_pids(void) {
  g_auto(Scene) scene = {0};
  if (!scene_play(&scene, ISOLATED,
                  WITH_NVIDIA "hold train 3</dev/nvidia0\n"
                              "smi \"0 $held C 40 9 - - - - 512 0 a\" '0 1 C 40 9 - - - - 512 0 b'\n" START
                              "await has_rounds\n" STOP))
    return;
  em_assert_rows(scene.recording, PEAKS, "");
  g_assert_cmpstr(scene.verdicts->str, ==, "gpu 2 nvidia_pids\n");
}

static void test_nvidia_fails(void) {
  g_auto(Scene) scene = {0};
  if (scene_play(&scene, ISOLATED,
                 WITH_NVIDIA "smi; printf '#!/bin/sh\\nprintf No-driver; exit 9' >bin/nvidia-smi\n" START
                             "await grep -q No-driver stream\n" STOP))
    assert_description(&scene, "“nvidia-smi pmon” on the node to see why (No-driver)");
}

/* It says nothing and ignores SIGTERM, and the agent is killed. */
static void test_nvidia_hangs(void) {
  g_auto(Scene) scene = {0};
  if (!scene_play(&scene, ISOLATED,
                  WITH_NVIDIA
                  "smi; printf '#!/bin/sh\\ntrap \"\" TERM; echo $$ >pid; sleep 100' >bin/nvidia-smi\n" START
                  "await grep -qs . pid; sweeps; kill -9 $agent\n"
                  "has_gone() { ! kill -0 -$(cat pid); }; await has_gone"))
    return;
  assert_description(&scene, "none of the recorded processes");
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/gpu/drm", test_drm);
  g_test_add_func("/gpu/total-cycles", test_total_cycles);
  g_test_add_func("/gpu/silent-driver", test_silent_driver);
  g_test_add_func("/gpu/none", test_no_gpu);
  g_test_add_func("/gpu/nvidia", test_nvidia);
  g_test_add_func("/gpu/nvidia-buffers", test_nvidia_buffers);
  g_test_add_func("/gpu/foreign-pids", test_foreign_pids);
  g_test_add_func("/gpu/nvidia-fails", test_nvidia_fails);
  g_test_add_func("/gpu/nvidia-hangs", test_nvidia_hangs);
  return g_test_run();
}

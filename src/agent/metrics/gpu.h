/* GPU use and memory of the targets, from the kernel's DRM drivers and from nvidia-smi. Each source adds to
 * the GPU fields of the processes that it knows of. */
#pragma once

#include "agent/metrics/targets.h"

/* Whether there is any DRM device. */
bool em_drm_exists(void);
/* Call it once for each sweep, after the processes were read. `now` is the sweep's boot-time clock. */
void em_drm_read(EmTargets *targets, int64_t now);

/* Whether nvidia-smi is installed. */
bool em_nvidia_exists(void);
/* Starts nvidia-smi, and adds its output to the epoll set `events`. A failure gets a verdict. */
void em_nvidia_start(int events);
/* Takes in what it has written. Never waits. */
void em_nvidia_gather(void);
void em_nvidia_read(EmTargets *targets);
void em_nvidia_finish(void);
/* Tries it for a few seconds at most. Returns false, having sent a verdict, if it does not work. */
bool em_nvidia_probe(void);

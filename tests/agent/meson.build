subdir('metrics')
subdir('perf')
subdir('syscalls')

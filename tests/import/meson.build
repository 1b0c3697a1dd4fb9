# The profiled program, twice: the second stands for a later build of it.
workloads = []
foreach name : ['first', 'second']
  workloads += executable('workload-' + name, 'workload.c',
    c_args: ['-DBUILD=' + name, '-fno-omit-frame-pointer'],
    link_args: ['-Wl,--build-id'],
    override_options: ['optimization=0', 'b_sanitize=none'],
  )
endforeach

foreach name : ['folded', 'ftrace', 'merge', 'open', 'perf-data', 'perf-record', 'perf-script', 'tracepoint-format']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('import/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + workloads})
endforeach
subdir('json')
subdir('traces')
subdir('reports')

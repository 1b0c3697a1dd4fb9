syscall_workload = executable('syscall-workload', 'workload.c',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'],
)

foreach name : ['counts', 'tracing', 'table']
  test('agent/syscalls-' + name,
    executable('test-syscall-' + name, 'test-@0@.c'.format(name), dependencies: [support_dep, analysis_dep, dependency('gio-unix-2.0')]),
    kwargs: test_options + {'depends': [emberline, agent, syscall_workload]},
  )
endforeach

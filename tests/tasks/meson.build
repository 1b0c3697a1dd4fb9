metrics_workload = executable('metrics-workload', '../workloads/metrics-workload.c',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'],
)

tasks_test_options = test_options + {'depends': [emberline, agent, metrics_workload]}

foreach name : ['archive', 'figures', 'library', 'old-library', 'record', 'runs', 'stream', 'tools']
  test('tasks/' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: [support_dep, tasks_dep, analysis_dep]),
    kwargs: tasks_test_options,
  )
endforeach

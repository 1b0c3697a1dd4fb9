metrics_workload = executable('metrics-workload', '../workloads/metrics-workload.c',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'],
)

# The tests call the recorder directly, and it looks for the agent beside the running program.
agent_beside_tests = custom_target('agent-beside-tests',
  input: agent,
  output: 'emberline-agent',
  command: ['cp', '-f', '@INPUT@', '@OUTPUT@'],
  build_by_default: true,
)
tasks_test_options = test_options + {'depends': [emberline, agent, agent_beside_tests, metrics_workload]}

foreach name : ['archive', 'figures', 'library', 'old-library', 'record', 'runs', 'stream', 'tools']
  test('tasks/' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: [support_dep, tasks_dep, analysis_dep]),
    kwargs: tasks_test_options,
  )
endforeach

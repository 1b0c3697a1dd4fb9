stacks_workload = executable('stacks-workload', 'workload.c',
  c_args: ['-fno-omit-frame-pointer', '-fno-stack-protector'],
  link_args: ['-Wl,--build-id'],
  dependencies: dependency('threads'),
  override_options: ['optimization=0', 'b_sanitize=none', 'b_coverage=false'],
)
foreach name : ['stacks', 'node-symbols', 'perf-stream']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: support_dep)
  test('agent/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + [agent, stacks_workload]})
endforeach

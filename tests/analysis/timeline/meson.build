pipeline = executable('pipeline', 'pipeline.c',
  c_args: ['-fno-omit-frame-pointer'],
  link_args: ['-Wl,--build-id'],
  dependencies: dependency('threads'),
  override_options: ['optimization=0', 'b_sanitize=none', 'b_coverage=false'],
)
foreach name : ['tabs', 'waits', 'recorded']
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: [support_dep, analysis_dep])
  test('analysis/' + name, program, kwargs: test_options + {'depends': test_options['depends'] + [pipeline]})
endforeach
executable('bench-tabs', 'bench-tabs.c', dependencies: [import_dep, analysis_dep])

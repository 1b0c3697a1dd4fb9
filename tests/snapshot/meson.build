snapshot_workload = executable('snapshot-workload', 'workload.c',
  c_args: ['-fomit-frame-pointer', '-fno-optimize-sibling-calls'],
  link_args: ['-Wl,--build-id'],
  dependencies: dependency('threads'),
  override_options: ['optimization=2', 'b_sanitize=none', 'b_coverage=false'],
)
snapshot_options = test_options + {'depends': test_options['depends'] + [snapshot_workload]}
foreach name : ['task-info', 'diagnose-tools']
  test('snapshot/' + name, executable('test-' + name, 'test-' + name + '.c', dependencies: [support_dep, analysis_dep]), kwargs: snapshot_options)
endforeach
if get_option('gui')
  test('snapshot/window', on_own_display,
    args: executable('test-snapshot-window', 'test-window.c', link_with: driver_lib, dependencies: driver_deps),
    kwargs: snapshot_options,
  )
endif
